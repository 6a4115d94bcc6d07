package txn

import (
	"context"
	"errors"
	"slices"
	"sync"

	"mcpdelta/engine/config"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file is about tools that always ask. A write through one is asked about
// with its plan. A read cannot be planned, so the task stops at its first one and
// asks there, and the answer covers that tool for the rest of the task.
//
// No lock is held while a person decides. So a read that is needed to make a plan
// fails that try, which is made again once the person has answered. Once a plan has
// passed the gate nothing asks: its reading back and its rollback must not be held up.

// A stage says, in a context, what becomes of a read that must be asked about. With none, it asks.
type stage int

const (
	planning stage = iota + 1
	passed
)

type stageKey struct{}

func during(ctx context.Context, s stage) context.Context {
	return context.WithValue(ctx, stageKey{}, s)
}

// An askedRead is a read through a tool that always asks.
type askedRead struct {
	connector, tool string
	args            *value.Object
}

// askedReads is what a task has been told of such reads.
type askedReads struct {
	mu      sync.Mutex            // held while a person decides
	answers map[[2]string]*Result // by connector and tool; nil for yes
	wanted  *askedRead            // the first that a plan has needed in vain
}

var errUnapproved = errors.New("this tool asks before each use, and the user has not approved it")

// permitRead is the lease's Permit.
func (t *Task) permitRead(ctx context.Context, connector, tool string, args *value.Object) error {
	now, ownGesture := ctx.Value(stageKey{}), t.Person && !t.AdHoc
	if now == passed || t.Yes || ownGesture {
		return nil
	}
	read := &askedRead{connector, tool, args}
	if now != planning {
		if t.approveRead(ctx, read) != nil {
			return errUnapproved
		}
		return nil
	}
	t.reads.mu.Lock()
	defer t.reads.mu.Unlock()
	if refusal, asked := t.reads.answers[[2]string{connector, tool}]; asked && refusal == nil {
		return nil
	}
	if t.reads.wanted == nil {
		t.reads.wanted = read
	}
	return errUnapproved
}

// wantedRead returns the read that a plan could not be made without, or nil.
func (t *Task) wantedRead() *askedRead {
	t.reads.mu.Lock()
	defer t.reads.mu.Unlock()
	read := t.reads.wanted
	t.reads.wanted = nil
	return read
}

// approveRead returns nil if the task may read through the tool. It asks once.
func (t *Task) approveRead(ctx context.Context, read *askedRead) *Result {
	t.reads.mu.Lock()
	defer t.reads.mu.Unlock()
	key := [2]string{read.connector, read.tool}
	if refusal, asked := t.reads.answers[key]; asked {
		return refusal
	}
	card := t.liveCard(gate.AskedReason(read.connector, read.tool))
	card.ID, card.Summary, card.Reading = journal.NewID(), "a read", true
	card.Tools = []string{read.tool}
	card.Calls = []string{read.connector + "." + read.tool + " " + value.Literal(t.Secrets.Mask(read.args))}
	card.Notes = []string{"This also approves the task's later calls of " + read.tool + "."}
	if t.reads.answers == nil {
		t.reads.answers = map[[2]string]*Result{}
	}
	t.reads.answers[key] = t.approveNow(ctx, card)
	return t.reads.answers[key]
}

// markAsked notes, in the needs of a plan's calls, the tools that always ask.
func (t *Task) markAsked(p *plan.Plan, needs []gate.Need) {
	for i, call := range p.Calls {
		if conn, err := t.runner.Pool.Get(call.Connector); err == nil && conn.Asks(call.Tool) {
			needs[i].Asked = call.Tool
		}
	}
}

// onlyAsked weighs just those needs, which the approval of a live program does not cover.
func (t *Task) onlyAsked(needs []gate.Need) gate.Verdict {
	needs = slices.DeleteFunc(slices.Clone(needs), func(need gate.Need) bool { return need.Asked == "" })
	for i := range needs {
		needs[i].Mode = config.Auto
	}
	return gate.Decide(needs, gate.Actor{Yes: t.Yes})
}
