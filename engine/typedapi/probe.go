package typedapi

import (
	"context"
	"errors"
	"slices"
	"sync"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/learned"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/services"
	"mcpdelta/engine/value"
)

// This file learns the shapes of answers, for the API to declare.

// learnShapes calls a few safe reads, once in a connector's life, so that the API
// can declare what they return. Those that take too long finish in the background.
// With afresh, it reads a database's tables even if it knows some.
func (a *API) learnShapes(ctx context.Context, ready []*services.Service, afresh bool) {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	var probes sync.WaitGroup
	for _, s := range ready {
		s.Memory.Load()
		probed := s.Memory.Probed() || len(s.Catalog.SafeProbes()) == 0
		discovers := s.Families.Discovers() && (afresh || !s.Memory.Probed())
		if s.Conn.Builtin() || probed && !discovers {
			continue
		}
		s.Memory.SetProbed()
		probes.Go(func() {
			if discovers {
				_, _ = s.Source(prober{Conn: s.Conn}).Discover(context.WithoutCancel(ctx)) // a program that uses a table is told why not
			}
			if !probed {
				probe(context.WithoutCancel(ctx), s)
			}
			if s.Memory.Save(); ctx.Err() != nil {
				a.dropOverviews(0) // they were written without these shapes
			}
		})
	}
	done := make(chan struct{})
	go func() { probes.Wait(); close(done) }()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func probe(ctx context.Context, s *services.Service) {
	source := s.Source(prober{s.Conn, s.Memory})
	safe := s.Catalog.SafeProbes()
	for _, c := range s.Catalog.Collections {
		if c.List == nil || !slices.Contains(safe, c.List.Tool) {
			continue
		}
		if listing, err := source.Type(c.Name).(resource.Lister).All(ctx, source.Glance(), nil); err == nil { // a failure only leaves a type unknown
			for _, o := range listing.Objects[:min(len(listing.Objects), 20)] {
				s.Memory.SawObject(c.Name, o.Value)
			}
		}
	}
}

// A prober is a connector whose answers' shapes are learned. It holds no lock, so it cannot write.
type prober struct {
	*connector.Conn
	memory *learned.Memory // nil learns none
}

func (p prober) Read(ctx context.Context, tool string, args *value.Object) (*connector.Answer, error) {
	if p.Asks(tool) {
		return nil, errors.ErrUnsupported // nobody has asked for this read
	}
	answer, err := p.Conn.Read(ctx, tool, args)
	if err == nil && p.memory != nil {
		p.memory.SawAnswer(tool, answer.Whole())
	}
	return answer, err
}

func (prober) Witness(context.Context) (resource.Conn, func(), error) {
	return nil, nil, errors.ErrUnsupported
}
