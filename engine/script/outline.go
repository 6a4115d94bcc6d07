package script

import (
	"context"
	"fmt"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/program"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/services"
)

// This file tells a program the names that each connector offers. A connector that this
// process has not met is neither started nor read until the program uses it.

// outlines returns what a program starts with.
func (h *host) outlines() []program.Outline {
	conns := h.runner.Services.Pool.All()
	outlines := make([]program.Outline, len(conns))
	for i, conn := range conns {
		outlines[i] = program.Outline{Name: conn.Name(), Code: catalog.CodeName(conn.Name()), Unmet: true}
		if service := h.runner.Services.Ready(conn); service != nil {
			outlines[i], h.met[conn.Name()] = h.runner.outline(service), service
		}
	}
	return outlines
}

// meet answers a program's first use of a connector.
func (h *host) meet(name string) step {
	return func(ctx context.Context) (*program.Reply, error) {
		service, err := h.runner.Services.Named(ctx, name)
		if err != nil {
			return nil, err
		}
		h.lock.Lock()
		defer h.lock.Unlock()
		h.met[name] = service
		return &program.Reply{Outline: h.runner.outline(service)}, nil
	}
}

// discover answers a program's use of a name that may be a table's.
func (h *host) discover(source *resource.Source, service *services.Service) step {
	return func(ctx context.Context) (*program.Reply, error) {
		names, err := source.Discover(services.Checking(ctx))
		if err != nil && names == nil {
			return nil, fmt.Errorf("%s has no such tool, and its tables could not be read: %w", catalog.CodeName(source.Name), err)
		}
		outline := h.runner.outline(service)
		outline.Collections, outline.More = slices.Concat(outline.Collections, names), false
		return &program.Reply{Outline: outline}, nil
	}
}

// outline returns the same lists for a service each time, which a program.Runner recognises and does not send again.
func (r *Runner) outline(s *services.Service) program.Outline {
	if known, ok := r.outlines.Load(s); ok {
		return known.(program.Outline)
	}
	outline := program.Outline{Name: s.Conn.Name(), Code: catalog.CodeName(s.Conn.Name()), More: s.Families.Discovers()}
	for _, tool := range s.Catalog.Tools {
		outline.Tools = append(outline.Tools, tool.Name)
	}
	for _, c := range s.Catalog.Collections {
		outline.Collections = append(outline.Collections, c.Name)
		if c.FullName != "" {
			outline.Collections = append(outline.Collections, c.FullName)
		}
	}
	if s.Browser != nil {
		outline.Helpers = s.Browser.Helpers()
	}
	r.outlines.Store(s, outline)
	return outline
}
