package connector

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An inProcess is a connector that is part of this program.
type inProcess struct{ pipe mcp.Connection }

func startInProcess(s *session) (*inProcess, error) {
	ours, theirs := mcp.NewInMemoryTransports()
	if _, err := s.conn.builtin().Connect(s.ctx, theirs, nil); err != nil {
		return nil, err
	}
	pipe, err := ours.Connect(s.ctx)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			m, err := pipe.Read(s.ctx)
			if err != nil {
				s.end(errors.New("it was stopped"))
				return
			}
			data, _ := jsonrpc.EncodeMessage(m) // it was just decoded
			s.receive(data, nil)
		}
	}()
	return &inProcess{pipe}, nil
}

func (t *inProcess) send(ctx context.Context, m *message) error {
	decoded, err := jsonrpc.DecodeMessage(m.data)
	if err != nil {
		return err
	}
	if !m.leave() {
		return errNotSent
	}
	return t.pipe.Write(ctx, decoded)
}

func (t *inProcess) greeted(string) {}

func (t *inProcess) note() string { return "" }

func (t *inProcess) close() { _ = t.pipe.Close() }
