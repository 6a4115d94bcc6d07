// Package program runs an untrusted JavaScript or TypeScript program in a
// child process, and turns what it does into requests to a Host.
//
// The program reaches its host and nothing else: no files, network,
// environment or process. It holds three kinds of value that came from the host:
//
//   - A tracked object comes from a collection, under a handle that the host
//     chose. One handle is one JavaScript object, and changing it is an Edit.
//   - A copy is the answer of a read. Changing it writes nothing, and is reported.
//   - A placeholder stands for the answer of a write that waits. It reaches the
//     host as a token of the job's value.Pending.
//
// Whatever a program does, Run returns, names the cause and the line, and the
// Runner stays usable. Nothing that a program leaves behind is seen by the next.
package program

import (
	"context"
	"fmt"

	"mcpdelta/engine/value"
)

// A Job is a program and what it may reach.
type Job struct {
	Source     string
	Args       any // a value; nil gives the program an empty object
	Pending    value.Pending
	Connectors []Outline

	survey bool // see Runner.Survey
}

// An Outline holds the names that a connector offers. A Runner remembers the
// last outlines it was given, so they must not be changed after a Run.
type Outline struct {
	Name string // exact: world["my tickets"]
	Code string // the global: my_tickets

	Tools       []string // exact names; each is callable under its code name too
	Collections []string
	Helpers     []string // one that has a tool's name takes its calls too

	// Unmet says that those are not known yet. The program's first use of the connector asks for them.
	Unmet bool
	// More says that a read would show more collections. The first use of a name that it lacks asks for them.
	More bool
}

// A Host answers a program's requests.
type Host interface {
	// Start is called for each request in the program's order, one at a time,
	// and must not block. The func it returns runs concurrently with others and
	// gives the reply; a nil Reply is an empty one. Its error is thrown in the
	// program, which can catch it, unless it is a *Stop.
	//
	// A Commit runs alone: every earlier request has been answered, and no
	// later one starts before its reply. When the program fails, the funcs'
	// context is cancelled, and Run waits for them.
	Start(req *Request) func(ctx context.Context) (*Reply, error)
}

// A Kind says what a Request asks for.
type Kind int

// The kinds of request.
const (
	All      Kind = iota + 1 // connector.collection.all(query)
	Get                      // connector.collection.get(key)
	Create                   // connector.collection.create(fields)
	Delete                   // connector.collection.delete(keyOrObject)
	Tool                     // connector.tool(args)
	Helper                   // connector.helper(…)
	Commit                   // world.commit()
	Recipe                   // recipes.name(args)
	Meet                     // the first use of a connector that is Unmet
	Discover                 // the first use of a name that a connector with More lacks
)

// A Request is one call of a program.
type Request struct {
	Kind      Kind
	Connector string // the exact name; empty for Commit and Recipe
	Name      string // the collection, the tool's exact name, the helper or the recipe

	// Args are the call's arguments as values, without those at the end that
	// are undefined. An integer above 2^53 that the program moved is a string
	// of digits; one still in place, or a BigInt, is a Number.
	Args []any
	// Handle is set when the first argument of a Get or a Delete is a tracked object.
	Handle int
	// Edits are those made since the last report. Every request but a Recipe
	// carries them. They are reported once, so the host keeps them even when it
	// refuses the request.
	Edits []Edit
	// Line is the call's line: in the program, or else in the recipe of that name.
	Line   int
	Recipe string
}

// An Edit is a tracked object that may have changed since it was last reported.
// Edits come in the order of each object's first change.
type Edit struct {
	Handle   int
	Value    *value.Object // the whole object; a field that was deleted or set to undefined is absent
	Assigned []string      // top-level fields that were set, even to the same value
}

// A Reply answers a Request.
type Reply struct {
	// Objects are the result of All, Get and Create; a Get with none gives null.
	// For a Commit they are every object that is now different.
	Objects []Object
	// Value is a read's copy, a recipe's checked args, or the result of a
	// Helper, a Delete or a Commit.
	Value any
	// Slot is above zero for a write that waits: the program gets a placeholder.
	Slot int
	// Outline answers a Meet or a Discover.
	Outline Outline
	// Source is a Recipe's program.
	Source string
	// Resolved holds, for a Commit, the answer of each slot that has now run.
	// Earlier placeholders become these values.
	Resolved map[int]any
}

// An Object is a tracked object as the host knows it.
//
// When a handle comes again, the program's object gains what Value adds or
// changes, except where the program changed it.
type Object struct {
	Handle int // above zero
	Value  *value.Object
	// Unread are line fields that only get gives. Touching one throws, naming the fix.
	Unread []string
	// Slot is above zero for a new object. Value holds placeholders for the key
	// that the service will give, and reading a field that Value lacks gives
	// the placeholder Token(Slot, field).
	Slot int
	// Writable are the fields of a new object that a program may set. One that
	// it has not set is undefined, and not a placeholder, so that it can be tested.
	Writable []string
	// Replace overwrites the program's object in place, as after a commit.
	Replace bool
}

// A Result is what a program left when it ended.
type Result struct {
	Value    any
	HasValue bool // false when it returned nothing
	Logs     []string
	Edits    []Edit // those made since the last request that carried any
	// ChangedCopies are the tools, as connector.tool, whose answer the program
	// changed and did not pass on to a write.
	ChangedCopies []string
}

// A Stop is a host's error that a program cannot catch. It ends the program at
// once, and Run returns it.
type Stop struct{ Err error }

func (s *Stop) Error() string { return s.Err.Error() }

// Unwrap returns the cause.
func (s *Stop) Unwrap() error { return s.Err }

// An Error is a program's failure, worded for its author.
type Error struct {
	Message string
	Line    int    // in the author's own text; 0 when unknown
	Recipe  string // the recipe that Line is in, or ""
	// Cause is the host's error, when the program failed by not catching it.
	Cause error
}

// Error returns the message, then where it happened.
func (e *Error) Error() string {
	switch {
	case e.Recipe != "" && e.Line > 0:
		return fmt.Sprintf("%s (in recipe %s, line %d)", e.Message, e.Recipe, e.Line)
	case e.Recipe != "":
		return fmt.Sprintf("%s (in recipe %s)", e.Message, e.Recipe)
	case e.Line > 0:
		return fmt.Sprintf("%s (line %d)", e.Message, e.Line)
	}
	return e.Message
}

// Unwrap returns the host's error, if there is one.
func (e *Error) Unwrap() error { return e.Cause }
