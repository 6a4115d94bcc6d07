package testkit

import (
	"os"
	"slices"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/value"
)

// A Connector is a built-in connector with a folder of its own, seen from behind.
type Connector struct {
	Folder demo.Folder
	// Command and Args start it on stdio.
	Command string
	Args    []string
	// Server is the same connector in this process, on the same folder.
	Server *demo.Server

	t testing.TB
}

// NewConnector seeds the built-in connector kind, which takes the flags of demo.ParseFlags.
func NewConnector(t testing.TB, kind string, flags ...string) *Connector {
	t.Helper()
	flags = slices.Concat([]string{"--dir", t.TempDir()}, flags)
	opts, err := demo.ParseFlags(flags)
	Must(t, err)
	server, err := demo.New(kind, opts)
	Must(t, err)
	self, err := os.Executable()
	Must(t, err)
	return &Connector{Folder: opts.Dir, Command: self, Args: slices.Concat([]string{"demo-server", kind}, flags), Server: server, t: t}
}

// State returns what the connector holds now.
func (c *Connector) State() *value.Object {
	c.t.Helper()
	state, err := c.Folder.State()
	Must(c.t, err)
	return state
}

// Ticket returns a ticket of the tickets connector, or nil.
func (c *Connector) Ticket(id string) *value.Object {
	c.t.Helper()
	return TicketIn(c.State(), id)
}

// TicketIn returns a ticket of the tickets connector's state, or nil.
func TicketIn(state *value.Object, id string) *value.Object {
	for _, item := range state.List("tickets") {
		if ticket := item.(*value.Object); ticket.Str("id") == id {
			return ticket
		}
	}
	return nil
}

// Edit changes the state without a call, as a colleague would.
func (c *Connector) Edit(change func(state *value.Object)) {
	c.t.Helper()
	Must(c.t, c.Folder.Edit(change))
}

// Inject replaces the faults that lie in wait.
func (c *Connector) Inject(faults ...demo.Fault) {
	c.t.Helper()
	Must(c.t, c.Folder.Inject(faults...))
}

// AwaitStall returns once a call is waiting in a demo.Stall or a demo.Hang.
func (c *Connector) AwaitStall() {
	c.t.Helper()
	Eventually(c.t, "a call to stall", c.Folder.Stalled)
}

// Release lets a stalled call go on.
func (c *Connector) Release() {
	c.t.Helper()
	Must(c.t, c.Folder.Release())
}

// Calls returns every call received, as in: get_ticket { id: "T-1" }.
func (c *Connector) Calls() []string {
	c.t.Helper()
	return c.received(func(demo.Call) bool { return true })
}

// Writes is Calls without the reads.
func (c *Connector) Writes() []string {
	c.t.Helper()
	return c.received(func(call demo.Call) bool { return call.Write })
}

// WantWrites fails the test unless exactly these writes came since it was last called.
func (c *Connector) WantWrites(want ...string) {
	c.t.Helper()
	if got := c.Writes(); !slices.Equal(got, want) {
		c.t.Fatalf("the connector received the writes\n\t%q\nwant\n\t%q", got, want)
	}
	Must(c.t, c.Folder.ClearCalls())
}

func (c *Connector) received(keep func(demo.Call) bool) (lines []string) {
	c.t.Helper()
	calls, err := c.Folder.Calls()
	Must(c.t, err)
	for _, call := range calls {
		if keep(call) {
			lines = append(lines, call.String())
		}
	}
	return lines
}
