package bench

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
)

// A replay is a task in an office, with the states that it must lead to.
type replay struct {
	task
	office       *office
	want, undone state
}

func (o *office) replay(t task) replay {
	return replay{t, o, o.stateAfter(t.done), o.stateAfter(t.stays)}
}

// check fails unless the services hold the end state, and the answers hold what the reply tells.
func (r replay) check(c *chat) {
	c.tb.Helper()
	answers := strings.Join(c.answers, "\n")
	if err := differ(r.office.state(), r.want); err != nil {
		c.tb.Fatalf("%v\nafter:\n%s", err, answers)
	}
	testkit.Contains(c.tb, answers, r.tells...)
}

// directChat returns a chat that offers the tools of all the office's servers, and calls none.
func (o *office) directChat() chat {
	c := chat{tb: o.tb, spell: o.spell, definitions: map[string]string{}}
	for _, s := range o.servers {
		session := s.direct(o.tb)
		c.offer(s.name+"__", session)
		_ = session.Close() // a server may exit in its own way
	}
	return c
}

// directly plays the direct side on a copy of c. Its servers start afresh, as some keep a cache or a login.
func (r replay) directly(tb testing.TB, c chat) (direct, onDemand conversation) {
	defer r.office.reset()
	sessions := map[string]*testkit.Session{}
	c.tb = tb
	c.send = func(prefixed string, args ...any) string {
		name, tool, _ := strings.Cut(prefixed, "__")
		if sessions[name] == nil {
			i := slices.IndexFunc(r.office.servers, func(s server) bool { return s.name == name })
			sessions[name] = r.office.servers[i].quiet().direct(tb)
		}
		return sessions[name].OK(tool, args...)
	}
	r.direct(&c)
	r.check(&c)
	return c.end(r.prompt, r.reply), c.onDemand(r.prompt, r.reply)
}

var peerCall = regexp.MustCompile(`peer\.([a-z]+)_(\w+)\(`)

// onPeer plays the peer's side: as it is, and as if its search gave only the tools that the task uses.
func (r replay) onPeer(tb testing.TB) (searched, ideal conversation) {
	defer r.office.reset()
	session := peer(tb, r.office.servers...)
	c := newChat(tb, session)
	c.spell = r.office.spell
	found := session.OK("search", "words", r.words)
	var needed, missed []string
	for _, used := range peerCall.FindAllStringSubmatch(strings.Join(r.peer, "\n"), -1) {
		name := "peer." + used[1] + "." + used[2]
		needed = append(needed, name)
		if !strings.Contains(found, used[0]) {
			missed = append(missed, name)
		}
	}
	c.record(use("search", "words", r.words).String(), found+session.OK("declare", "names", append([]string{}, missed...)))
	for _, code := range r.peer {
		if answer := c.one(use("run", "code", code)); strings.Contains(answer, "[ERROR]") {
			tb.Fatal(answer)
		}
	}
	c.answers = c.answers[1:] // a declaration tells no reply
	r.check(c)
	searched, ideal = c.end(r.prompt, r.reply), c.end(r.prompt, r.reply)
	ideal.exchanges[0].answered = tokens(tb, session.OK("declare", "names", needed))
	return searched, ideal
}

var undoOffer = regexp.MustCompile(`"undo": "(d_\w+)"`)

// onProduct plays mcpdelta's side, then takes each undo that it offered, and checks the services again.
func (r replay) onProduct(tb testing.TB) conversation {
	defer r.office.reset()
	session := r.office.newHome(tb).Serve()
	c := newChat(tb, session)
	c.spell = r.office.spell
	productSides[r.name](c)
	r.check(c)
	undone := ""
	for _, offer := range slices.Backward(undoOffer.FindAllStringSubmatch(strings.Join(c.answers, "\n"), -1)) {
		undone += session.OK("delta_apply", "undo", offer[1])
	}
	if err := differ(r.office.state(), r.undone); err != nil {
		tb.Fatalf("%v\nafter the undo:\n%s", err, cmp.Or(undone, "none was offered"))
	}
	return c.end(r.prompt, r.reply)
}

// Through mcpdelta each task reaches its end state, and its undo leaves only what the servers cannot take back.
func TestReplays(t *testing.T) {
	t.Parallel()
	testkit.Heavy(t)
	o := newOffice(t)
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) { o.replay(task).onProduct(t) })
	}
}
