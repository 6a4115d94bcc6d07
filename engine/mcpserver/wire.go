package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/value"
)

// lastWords is how long requests in hand get to be answered once input has ended.
const lastWords = 5 * time.Second

// A wire is the connection to the AI app, a JSON-RPC message to a line. Unlike
// the SDK's, it answers a line that it cannot read and goes on, and it can look
// at the greeting before the server that answers it is built.
type wire struct {
	incoming chan jsonrpc.Message
	ended    chan struct{} // closed when input ends
	closed   chan struct{}
	closing  sync.Once
	peeked   jsonrpc.Message

	mu   sync.Mutex
	out  io.Writer
	owed map[jsonrpc.ID]*batch // requests not answered yet; nil for one that came alone
}

// A batch gathers the answers to a list of requests, as one protocol version has them.
type batch struct {
	due     int
	answers [][]byte
}

func newWire(in io.Reader, out io.Writer) *wire {
	w := &wire{
		incoming: make(chan jsonrpc.Message), ended: make(chan struct{}), closed: make(chan struct{}),
		out: out, owed: map[jsonrpc.ID]*batch{},
	}
	go w.read(bufio.NewReader(in))
	return w
}

func (w *wire) read(lines *bufio.Reader) {
	defer close(w.ended)
	for {
		line, end, err := connector.ReadLine(lines)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if end != nil {
			w.reject(nil, jsonrpc.CodeInvalidRequest, "the message is over the limit of 64 MiB")
		} else if len(line) > 0 {
			for _, m := range w.decode(bytes.Clone(line)) {
				select {
				case w.incoming <- m:
				case <-w.closed:
					return
				}
			}
		}
		if err != nil {
			return
		}
	}
}

// decode returns a line's messages, and notes the answers that they are owed.
func (w *wire) decode(line []byte) (messages []jsonrpc.Message) {
	var together *batch
	parts := []json.RawMessage{line}
	if list := []json.RawMessage(nil); line[0] == '[' && json.Unmarshal(line, &list) == nil && len(list) > 0 {
		together, parts = &batch{}, list
	}
	for _, part := range parts {
		m, err := jsonrpc.DecodeMessage(part)
		switch {
		case err != nil && !json.Valid(part):
			w.reject(nil, jsonrpc.CodeParseError, "the line is not JSON: send one message to a line")
		case err != nil:
			var envelope struct{ ID value.Box }
			_ = json.Unmarshal(part, &envelope) // with no id, the error has none
			w.reject(envelope.ID.V, jsonrpc.CodeInvalidRequest, err.Error())
		case w.owe(m, together):
			messages = append(messages, m)
		}
	}
	return messages
}

// owe reports false for the repeat of a request still in hand, which is dropped.
func (w *wire) owe(m jsonrpc.Message, together *batch) bool {
	request, ok := m.(*jsonrpc.Request)
	if !ok || !request.IsCall() || request.Method == "subscriptions/listen" { // which lasts to the very end
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, repeated := w.owed[request.ID]; repeated {
		return false
	}
	if w.owed[request.ID] = together; together != nil {
		together.due++
	}
	return true
}

func (w *wire) reject(id any, code int, message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.out.Write(append(value.Marshal(value.Of("jsonrpc", "2.0", "id", id, "error", value.Of("code", code, "message", message))), '\n'))
}

// greeting returns the parameters of the first request that opens a session, in
// either era, and leaves that request to be read. It answers earlier ones itself.
func (w *wire) greeting(ctx context.Context) (*value.Object, error) {
	for {
		m, err := w.Read(ctx)
		if err != nil {
			return nil, err
		}
		request, ok := m.(*jsonrpc.Request)
		if !ok || !request.IsCall() {
			continue
		}
		params, _ := value.ParseObject(request.Params) // the SDK words what is wrong with them
		if request.Method == "initialize" || params.Obj("_meta").Has(mcp.MetaKeyProtocolVersion) {
			w.peeked = m
			return params, nil
		}
		response := &jsonrpc.Response{ID: request.ID, Result: []byte("{}")}
		if request.Method != "ping" {
			response.Result, response.Error = nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "send initialize first"}
		}
		if err := w.Write(ctx, response); err != nil {
			return nil, err
		}
	}
}

// Connect makes the wire its own transport.
func (w *wire) Connect(context.Context) (mcp.Connection, error) { return w, nil }

// Read returns the next message. The SDK drops the requests in hand when it
// learns that input has ended, so it learns that only once they are answered.
func (w *wire) Read(ctx context.Context) (jsonrpc.Message, error) {
	if m := w.peeked; m != nil {
		w.peeked = nil
		return m, nil
	}
	select {
	case m := <-w.incoming:
		return m, nil
	case <-w.ended:
		for deadline := time.Now().Add(lastWords); w.owes() && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
	case <-w.closed:
	case <-ctx.Done():
	}
	return nil, io.EOF
}

func (w *wire) owes() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.owed) > 0
}

// Write sends a message, or keeps an answer until its batch is whole.
func (w *wire) Write(_ context.Context, m jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if response, ok := m.(*jsonrpc.Response); ok {
		together := w.owed[response.ID]
		if delete(w.owed, response.ID); together != nil {
			if together.answers = append(together.answers, data); len(together.answers) < together.due {
				return nil
			}
			data = slices.Concat([]byte("["), bytes.Join(together.answers, []byte(",")), []byte("]"))
		}
	}
	_, err = w.out.Write(append(data, '\n'))
	return err
}

// Close ends Read.
func (w *wire) Close() error {
	w.closing.Do(func() { close(w.closed) })
	return nil
}

// SessionID is empty on stdio.
func (w *wire) SessionID() string { return "" }
