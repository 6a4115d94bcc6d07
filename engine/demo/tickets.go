package demo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcpdelta/engine/value"
)

// ticketFields are the writable fields. One that is not set is absent, and null clears it.
const ticketFields = `
	"title": {"type": "string"},
	"status": {"type": "string", "enum": ["open", "closed"]},
	"labels": {"type": "array", "items": {"type": "string"}},
	"assignee": {"type": ["string", "null"]},
	"due": {"type": ["string", "null"], "description": "A day, as YYYY-MM-DD."},
	"priority": {"type": ["integer", "null"], "minimum": 1, "maximum": 4, "description": "1 is the most urgent."},
	"custom": {"type": ["object", "null"], "description": "The team's own fields."}`

var ticketFieldNames = value.MustParse("{" + ticketFields + "}").(*value.Object).Keys()

// tickets is an issue tracker. Its state is
//
//	{tickets: [{id, title, status, labels, …, comments: [{id, body}]}], digests: [{to}], lastTicket, lastComment}
//
// Its features are "comments", which adds update_comment and delete_comment,
// and "clock", which stamps updatedAt on a ticket at each change.
func tickets(opts Options) connector {
	const (
		id      = `"id": {"type": "string"}`
		ticket  = `"ticket": {"type": "string"}`
		body    = `"body": {"type": "string"}`
		filters = `"status": {"type": "string", "enum": ["open", "closed"]}, "cursor": {"type": "string"}`
	)
	d := desk{page: cmp.Or(opts.Page, 50), clock: opts.has("clock")}
	tools := []tool{
		{"list_tickets", "List tickets, a page at a time, without their comments.", object(filters), false, d.list},
		{"get_ticket", "Get a ticket with its comments.", object(id, "id"), false, d.get},
		{"create_ticket", "Create a ticket.", object(ticketFields, "title"), true, d.create},
		{"update_ticket", "Change the given fields of a ticket.", object(id+","+ticketFields, "id"), true, d.update},
		{"delete_ticket", "Delete a ticket and its comments.", object(id, "id"), true, d.delete},
		{"add_comment", "Add a comment to a ticket.", object(ticket+","+body, "ticket", "body"), true, d.addComment},
		{"send_digest", "Email a digest of the open tickets.", object(`"to": {"type": "string"}, "note": {"type": "string"}`, "to"), true, d.sendDigest},
	}
	if opts.has("comments") {
		tools = append(tools,
			tool{"update_comment", "Change a comment.", object(ticket+","+id+","+body, "ticket", "id", "body"), true, d.updateComment},
			tool{"delete_comment", "Delete a comment.", object(ticket+","+id, "ticket", "id"), true, d.deleteComment},
		)
	}
	return connector{tools: tools, seed: func() *value.Object { return seedTickets(opts.Size) }}
}

// object returns the schema of an object with those properties.
func object(properties string, required ...string) string {
	schema := value.Of("type", "object", "properties", value.MustParse("{"+properties+"}"))
	if len(required) > 0 {
		schema.Set("required", value.Of("", required).Get(""))
	}
	return schema.String()
}

// A desk runs the tools of the tickets connector.
type desk struct {
	page  int
	clock bool
}

func (d desk) list(state, args *value.Object) (any, error) {
	skip, err := strconv.Atoi(cmp.Or(args.Str("cursor"), "0"))
	if err != nil {
		return nil, fmt.Errorf("invalid cursor %q", args.Str("cursor"))
	}
	page, seen := []any{}, 0
	for _, item := range state.List("tickets") {
		t := item.(*value.Object)
		if args.Has("status") && t.Str("status") != args.Str("status") {
			continue
		}
		if len(page) == d.page {
			return value.Of("tickets", page, "nextCursor", strconv.Itoa(seen)), nil
		}
		if seen++; seen > skip {
			t = t.Copy()
			t.Delete("comments")
			page = append(page, t)
		}
	}
	return value.Of("tickets", page), nil
}

func (d desk) get(state, args *value.Object) (any, error) {
	return byID(state, "ticket", args.Str("id"))
}

func (d desk) create(state, args *value.Object) (any, error) {
	t := newTicket(state, args.Str("title"))
	d.assign(t, args)
	return t, nil
}

func (d desk) update(state, args *value.Object) (any, error) {
	t, err := byID(state, "ticket", args.Str("id"))
	if err == nil {
		d.assign(t, args)
	}
	return t, err
}

func (d desk) delete(state, args *value.Object) (any, error) {
	return removeByID(state, "ticket", args.Str("id"))
}

func (d desk) addComment(state, args *value.Object) (any, error) {
	t, err := byID(state, "ticket", args.Str("ticket"))
	if err != nil {
		return nil, err
	}
	d.touch(t)
	return newComment(state, t, args.Str("body")), nil
}

func (d desk) updateComment(state, args *value.Object) (any, error) {
	t, err := byID(state, "ticket", args.Str("ticket"))
	if err != nil {
		return nil, err
	}
	comment, err := byID(t, "comment", args.Str("id"))
	if err == nil {
		comment.Set("body", args.Str("body"))
		d.touch(t)
	}
	return comment, err
}

func (d desk) deleteComment(state, args *value.Object) (any, error) {
	t, err := byID(state, "ticket", args.Str("ticket"))
	if err != nil {
		return nil, err
	}
	answer, err := removeByID(t, "comment", args.Str("id"))
	if err == nil {
		d.touch(t)
	}
	return answer, err
}

func (d desk) sendDigest(state, args *value.Object) (any, error) {
	state.Set("digests", append(state.List("digests"), args))
	return value.Of("sent", true, "to", args.Str("to")), nil
}

func (d desk) assign(t, args *value.Object) {
	for _, name := range ticketFieldNames {
		if v, given := args.Lookup(name); v != nil {
			t.Set(name, v)
		} else if given {
			t.Delete(name)
		}
	}
	d.touch(t)
}

func (d desk) touch(t *value.Object) {
	if d.clock {
		t.Set("updatedAt", time.Now().UTC().Format(time.RFC3339Nano))
	}
}

func newTicket(state *value.Object, title string) *value.Object {
	t := value.Of("id", nextID(state, "lastTicket", "T-"), "title", title, "status", "open", "labels", []any{}, "comments", []any{})
	state.Set("tickets", append(state.List("tickets"), t))
	return t
}

func newComment(state, ticket *value.Object, body string) *value.Object {
	comment := value.Of("id", nextID(state, "lastComment", "C-"), "body", body)
	ticket.Set("comments", append(ticket.List("comments"), comment))
	return comment
}

// nextID never gives an id twice, as real trackers do not.
func nextID(state *value.Object, counter, prefix string) string {
	last, _ := state.Get(counter).(value.Number)
	next := value.Int(int(last.Float()) + 1)
	state.Set(counter, next)
	return prefix + string(next)
}

// byID finds an item of the list that parent holds under the plural of noun.
func byID(parent *value.Object, noun, id string) (*value.Object, error) {
	for _, item := range parent.List(noun + "s") {
		if o := item.(*value.Object); o.Str("id") == id {
			return o, nil
		}
	}
	return nil, fmt.Errorf("%s %s not found", noun, id)
}

func removeByID(parent *value.Object, noun, id string) (any, error) {
	gone, err := byID(parent, noun, id)
	if err != nil {
		return nil, err
	}
	parent.Set(noun+"s", slices.DeleteFunc(parent.List(noun+"s"), func(item any) bool { return item == any(gone) }))
	return value.Of("deleted", id), nil
}

// Today is the day against which the seeded tickets are late or not.
const Today = "2026-10-07"

// seedTickets gives three plain tickets, of which only T-1 is open, or else
// size varied ones. Of each five of those, the first two are open and late, the
// next two open and on time, and the last is closed.
func seedTickets(size int) *value.Object {
	state := value.Of("tickets", []any{}, "digests", []any{})
	if size == 0 {
		newTicket(state, "Login broken")
		newTicket(state, "Typo on the pricing page").Set("status", "closed")
		export := newTicket(state, "Export is slow")
		desk{}.assign(export, value.Of("status", "closed", "labels", []string{"performance"}, "assignee", "ana"))
		newComment(state, export, "Fixed in 2.2")
	}
	var (
		areas    = []string{"Login", "Checkout", "Search", "Export", "Billing", "Upload", "Dashboard"}
		troubles = []string{"times out", "shows a blank page", "ignores the locale", "fails on Safari", "loses unsaved input", "is slow on large accounts"}
		people   = []string{"ana", "bo", "chen", "dara"}
		labels   = [][]string{{"bug"}, {}, {"bug", "customer"}}
		today, _ = time.Parse(time.DateOnly, Today)
	)
	for i := range size {
		t := newTicket(state, fmt.Sprintf("%s %s (#%d)", areas[i%len(areas)], troubles[i%len(troubles)], i+1))
		days := 1 + i%23
		if i%5 < 2 {
			days = -days
		}
		due := today.AddDate(0, 0, days).Format(time.DateOnly)
		desk{}.assign(t, value.Of("labels", labels[i%len(labels)], "assignee", people[i%len(people)], "due", due, "priority", 1+i/2%4))
		if i%5 == 4 {
			t.Set("status", "closed")
		}
		if i%3 == 0 {
			newComment(state, t, "Reported by a customer; seen again on staging.")
		}
	}
	return state
}
