// Package engine takes a task from a program, a document or an undo to the
// connectors and into the history:
//
//	edited objects and calls ─> plan ─> mode ─> intent on disk ─> calls ─> read back ─> commit
//
// A Task runs in the background, in a session that holds what it has read and
// learned. Whatever its source, it ends as a proposal, and session.submit is the
// one way from a proposal to a write. Calls made live go through session.act, one at a time.
//
// The faces (the MCP server, the local page, the command line) only start tasks
// and show their Answers. None of this is an API for other programs.
package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/program"
)

// Options say whose engine it is.
type Options struct {
	Home string // "" for the user's
	App  string // the name given to serve --app
	Dir  string // the working folder; "" for this process's
	// Limits bound a program; the zero value gives the product's.
	Limits program.Limits
}

// An Engine serves one home. It is safe for concurrent use, and many processes may share the home.
type Engine struct {
	opts      Options
	pool      *connector.Pool
	journal   *journal.Journal
	approvals *gate.Store
	runner    program.Runner
	shelf     shelf
	seen      seenDocuments

	running sync.WaitGroup

	mu         sync.Mutex
	closed     bool
	services   map[*connector.Conn]*service
	outlined   outlined
	tasks      map[string]*Task
	finished   []string             // the ids in tasks that have ended, oldest first
	applied    []string             // the tasks that this process applied, oldest first
	recoveries map[string]time.Time // when each interrupted task was last looked at
	toolBytes  journal.Stats        // for the next entry of an AI's
}

// errClosing ends the tasks of an engine that is being closed.
var errClosing = fmt.Errorf("mcpdelta is stopping: %w", context.Canceled)

// Open returns an engine. It starts no connector and touches no history yet.
func Open(opts Options) (*Engine, error) {
	if opts.Home == "" {
		var err error
		if opts.Home, err = config.Home(); err != nil {
			return nil, err
		}
	}
	history, err := journal.Open(opts.Home)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		opts: opts, journal: history, approvals: gate.Open(opts.Home), runner: program.Runner{Limits: opts.Limits},
		services: map[*connector.Conn]*service{}, tasks: map[string]*Task{}, recoveries: map[string]time.Time{},
	}
	e.pool = connector.NewPool(opts.Home, connector.Options{App: opts.App, Dir: opts.Dir, OnToolsChanged: e.toolsChanged, Builtin: e.builtins()})
	return e, nil
}

// Close cancels the tasks that are running, waits for them to put back what they
// made, and stops the connectors.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.closed = true
	for _, task := range e.tasks {
		task.cancel(errClosing)
	}
	e.mu.Unlock()
	e.running.Wait()
	e.runner.Close()
	for _, service := range e.knownServices() {
		service.memory.Save()
	}
	err := e.journal.Close()
	e.pool.Close()
	return err
}

// enter counts work that Close must wait for, unless the engine is closed.
func (e *Engine) enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.running.Add(1)
	}
	return !e.closed
}

// Home returns the folder that the engine serves.
func (e *Engine) Home() string { return e.opts.Home }

// Pool returns the connectors.
func (e *Engine) Pool() *connector.Pool { return e.pool }

// Journal returns the history.
func (e *Engine) Journal() *journal.Journal { return e.journal }

// Approvals returns the approvals that are asked and given.
func (e *Engine) Approvals() *gate.Store { return e.approvals }

// ToolsListed notes, for gain, that an AI app loaded own bytes of tool definitions in place of the connectors'.
func (e *Engine) ToolsListed(own int) {
	theirs := 0
	for _, conn := range e.pool.All() {
		if listing := conn.Cached(); listing != nil && !conn.Builtin() {
			theirs += len(listing.Tools)
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.toolBytes = journal.Stats{ToolBytes: theirs, OwnToolBytes: own}
}
