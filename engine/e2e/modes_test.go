package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A rule is what a change meets under readonly, ask, ask-final and auto.
type rule [4]gate.Kind

var (
	ruleOrdinary  = rule{gate.Refuse, gate.Ask, gate.Allow, gate.Allow}
	ruleFinal     = rule{gate.Refuse, gate.Ask, gate.Ask, gate.Allow}
	ruleOwn       = rule{gate.Refuse, gate.Allow, gate.Allow, gate.Allow}
	ruleUntrusted = rule{gate.Refuse, gate.Ask, gate.Ask, gate.Ask}
)

const (
	closeCode  = `const t = await tickets.ticket.get("T-1"); t.status = "closed";`
	deleteCode = `await tickets.ticket.delete("T-2");`
	sendCode   = `await tickets.send_digest({ to: "team@example.test" });`
	createCode = `await tickets.ticket.create({ title: "New" });`

	closeCall   = `update_ticket { id: "T-1", status: "closed" }`
	reopenCall  = `update_ticket { id: "T-1", status: "open" }`
	deleteCall  = `delete_ticket { id: "T-2" }`
	sendCall    = `send_digest { to: "team@example.test" }`
	discardCall = `delete_ticket { id: "T-4" }`
)

// A writePath is one way to change something.
type writePath struct {
	name string
	rule rule
	// before is a program run first, under auto. Its task's id is given to act.
	before string
	plans  bool // before is a dry run
	// asksFirst marks a program that asks before it starts, when nothing says yet that it will be refused.
	asksFirst bool
	act       func(b *gateBench, id string)
	writes    []string
}

func byProgram(code string, more ...any) func(*gateBench, string) {
	return func(b *gateBench, _ string) { b.ai.Call("delta", append([]any{"code", code}, more...)...) }
}

func byTool(tool, args string) func(*gateBench, string) {
	return func(b *gateBench, id string) {
		var pairs []any
		for key, v := range value.MustParse(strings.ReplaceAll(args, "$ID", id)).(*value.Object).All() {
			pairs = append(pairs, key, v)
		}
		b.ai.Call(tool, pairs...)
	}
}

func byCommand(args ...string) func(*gateBench, string) {
	return func(b *gateBench, id string) {
		args := slices.Clone(args)
		if i := slices.Index(args, "$ID"); i >= 0 {
			args[i] = id
		}
		b.Run(args...)
	}
}

func byUndoClick(b *gateBench, id string) {
	plan := b.page().finish("tasks/"+id+"/undo", nil)
	b.page().finish("plans/"+plan.Str("id")+"/apply", nil)
}

func byRunClick(name string) func(*gateBench, string) {
	return func(b *gateBench, _ string) {
		for _, s := range b.page().get("shortcuts").List("shortcuts") {
			if s := s.(*value.Object); s.Str("name") == name {
				b.page().finish("shortcuts/"+name+"/run", value.Of("version", s.Str("version")))
			}
		}
	}
}

var writePaths = map[string][]writePath{
	"programs": {
		{name: "an object changed", rule: ruleOrdinary, act: byProgram(closeCode), writes: []string{closeCall}},
		{name: "an object created", rule: ruleOrdinary, act: byProgram(createCode), writes: []string{`create_ticket { title: "New" }`}},
		{name: "a line added", rule: ruleOrdinary, act: byProgram(`(await tickets.ticket.get("T-1")).comments.push({ body: "Seen" });`),
			writes: []string{`add_comment { ticket: "T-1", body: "Seen" }`}},
		{name: "an object deleted", rule: ruleFinal, act: byProgram(deleteCode), writes: []string{deleteCall}},
		{name: "one changed and one deleted", rule: ruleFinal, act: byProgram(closeCode + deleteCode), writes: []string{closeCall, deleteCall}},
		{name: "a tool that updates", rule: ruleOrdinary, act: byProgram(`await tickets.update_ticket({ id: "T-1", status: "closed" });`), writes: []string{closeCall}},
		{name: "a tool that deletes", rule: ruleFinal, act: byProgram(`await tickets.delete_ticket({ id: "T-2" });`), writes: []string{deleteCall}},
		{name: "a tool that sends", rule: ruleFinal, act: byProgram(sendCode), writes: []string{sendCall}},
		{name: "a commit", rule: ruleOrdinary, act: byProgram(closeCode + `await world.commit();`), writes: []string{closeCall}},
		{name: "a commit that deletes", rule: ruleFinal, act: byProgram(deleteCode + `await world.commit();`), writes: []string{deleteCall}},
		{name: "a refused commit that is caught", rule: ruleFinal, act: byProgram(deleteCode + `try { await world.commit(); } catch {}`), writes: []string{deleteCall}},
	},
	"plans, undos, shortcuts and live": {
		{name: "a plan applied", rule: ruleOrdinary, before: closeCode, plans: true, act: byTool("delta_apply", `{"delta": "$ID"}`), writes: []string{closeCall}},
		{name: "a plan that deletes", rule: ruleFinal, before: deleteCode, plans: true, act: byTool("delta_apply", `{"delta": "$ID"}`), writes: []string{deleteCall}},
		{name: "an undo", rule: ruleOrdinary, before: closeCode, act: byTool("delta_apply", `{"undo": "$ID"}`), writes: []string{reopenCall}},
		{name: "an undo that deletes", rule: ruleFinal, before: createCode, act: byTool("delta_apply", `{"undo": "$ID"}`), writes: []string{discardCall}},
		{name: "a trusted shortcut", rule: ruleOrdinary, act: byProgram(`await recipes.close({});`), writes: []string{closeCall}},
		{name: "a trusted shortcut that sends", rule: ruleFinal, act: byProgram(`await recipes.send({});`), writes: []string{sendCall}},
		{name: "an untrusted shortcut", rule: ruleUntrusted, act: byProgram(`await recipes.foreign({});`), writes: []string{closeCall}},
		{name: "an untrusted shortcut behind a trusted one", rule: ruleUntrusted, act: byProgram(`await recipes.wrapper({});`), writes: []string{closeCall}},
		{name: "an untrusted shortcut's plan", rule: ruleUntrusted, before: `await recipes.foreign({});`, plans: true,
			act: byTool("delta_apply", `{"delta": "$ID"}`), writes: []string{closeCall}},
		{name: "live calls and objects", rule: ruleFinal, act: byProgram(sendCode+sendCode+closeCode, "live", true), writes: []string{sendCall, sendCall, closeCall}},
		{name: "live objects alone", rule: ruleFinal, act: byProgram(deleteCode, "live", true), writes: []string{deleteCall}},
		{name: "a live, untrusted shortcut", rule: ruleUntrusted, asksFirst: true,
			act: byProgram(sendCode+`await recipes.foreign({});`, "live", true), writes: []string{sendCall, closeCall}},
	},
	"documents": {
		{name: "write", rule: ruleOrdinary, act: byTool("write", `{"edits": [{"ref": "T-1", "old": "status=open", "new": "status=closed"}]}`), writes: []string{closeCall}},
		{name: "write that deletes", rule: ruleFinal, act: byTool("write", `{"delete": ["T-2"]}`), writes: []string{deleteCall}},
		{name: "op that updates", rule: ruleOrdinary, act: byTool("op", `{"tool": "update_ticket", "args": {"id": "T-1", "status": "closed"}}`), writes: []string{closeCall}},
		{name: "op that sends", rule: ruleFinal, act: byTool("op", `{"tool": "send_digest", "args": {"to": "team@example.test"}}`), writes: []string{sendCall}},
		{name: "undo", rule: ruleOrdinary, before: closeCode, act: byTool("undo", `{"id": "$ID"}`), writes: []string{reopenCall}},
	},
	"commands": {
		{name: "run", rule: ruleOrdinary, act: byCommand("run", "-e", closeCode), writes: []string{closeCall}},
		{name: "run that deletes", rule: ruleFinal, act: byCommand("run", "-e", deleteCode), writes: []string{deleteCall}},
		{name: "run --yes", rule: ruleOwn, act: byCommand("run", "--yes", "-e", deleteCode), writes: []string{deleteCall}},
		{name: "run --live", rule: ruleFinal, act: byCommand("run", "--live", "-e", sendCode), writes: []string{sendCall}},
		{name: "apply", rule: ruleOwn, before: closeCode, plans: true, act: byCommand("apply", "$ID"), writes: []string{closeCall}},
		{name: "apply that sends", rule: ruleFinal, before: sendCode, plans: true, act: byCommand("apply", "$ID"), writes: []string{sendCall}},
		{name: "undo", rule: ruleOwn, before: closeCode, act: byCommand("undo", "$ID"), writes: []string{reopenCall}},
		{name: "undo that deletes", rule: ruleFinal, before: createCode, act: byCommand("undo", "$ID"), writes: []string{discardCall}},
		{name: "shortcut run", rule: ruleOwn, act: byCommand("shortcut", "run", "close"), writes: []string{closeCall}},
		{name: "shortcut run, untrusted", rule: ruleUntrusted, act: byCommand("shortcut", "run", "foreign"), writes: []string{closeCall}},
	},
	"clicks": {
		{name: "Undo", rule: ruleOwn, before: closeCode, act: byUndoClick, writes: []string{reopenCall}},
		{name: "Undo that deletes", rule: ruleFinal, before: createCode, act: byUndoClick, writes: []string{discardCall}},
		{name: "Run", rule: ruleOwn, act: byRunClick("close"), writes: []string{closeCall}},
		{name: "Run that sends", rule: ruleFinal, act: byRunClick("send"), writes: []string{sendCall}},
		{name: "Run, untrusted", rule: ruleUntrusted, act: byRunClick("foreign"), writes: []string{closeCall}},
	},
}

// Each group keeps one server running while the mode changes under it.
func TestEveryModeOnEveryPath(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	for group, paths := range writePaths {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			b := newGateBench(t)
			b.addShortcuts()
			if group == "documents" {
				b.Set("tickets", "documents", []string{"ticket"})
			}
			b.ai = b.Serve()
			for _, path := range paths {
				for i, mode := range config.Modes {
					b.cross(path, mode, path.rule[i], true)
					if path.rule[i] == gate.Ask {
						b.cross(path, mode, gate.Ask, false)
					}
				}
			}
		})
	}
}

func TestSeveralConnectorsPassOrFailWhole(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	other := b.Demo("other", "tickets")
	b.Set("other", "mode", "auto")
	b.ai = b.Serve()
	path := writePath{name: "two connectors", act: byProgram(`await other.send_digest({ to: "team@example.test" });` + closeCode), writes: []string{closeCall}}
	b.cross(path, config.ReadOnly, gate.Refuse, false)
	b.cross(path, config.Ask, gate.Ask, false)
	other.WantWrites()
	b.cross(path, config.Ask, gate.Ask, true)
	other.WantWrites(sendCall)
}

// A gateBench is a home with the tickets connector, an AI, and a person who answers cards.
type gateBench struct {
	*testkit.Home
	t       *testing.T
	tickets *testkit.Connector
	seed    *value.Object
	ai      *testkit.Session
	ui      *pageClient
}

func newGateBench(t *testing.T, flags ...string) *gateBench {
	b := &gateBench{Home: testkit.NewHome(t), t: t}
	b.tickets = b.Tickets(flags...)
	b.seed = b.tickets.State()
	return b
}

// writeShortcut puts a shortcut with no inputs in the project's folder.
func (b *gateBench) writeShortcut(name, code string) {
	dir := filepath.Join(b.Work, ".delta", "shortcuts")
	testkit.Must(b.t, os.MkdirAll(dir, 0o700))
	text := "// Delta shortcut\n// Name: " + name + "\n// Inputs: {}\n// Uses: tickets\n\n" + code + "\n"
	testkit.Must(b.t, os.WriteFile(filepath.Join(dir, name+".js"), []byte(text), 0o600))
}

func (b *gateBench) addShortcuts() {
	b.writeShortcut("foreign", closeCode)
	for name, code := range map[string]string{"close": closeCode, "send": sendCode, "wrapper": `await recipes.foreign({});`} {
		b.writeShortcut(name, code)
		b.OK("shortcut", "trust", name, "--yes")
	}
}

// cross takes a path under a mode, with a person who gives one answer to every
// card, and checks what was asked, sent and recorded.
func (b *gateBench) cross(path writePath, mode config.Mode, want gate.Kind, yes bool) {
	b.t.Helper()
	b.tickets.Edit(func(state *value.Object) { *state = *b.seed.Clone() })
	id := ""
	if path.before != "" {
		b.Set("tickets", "mode", "auto")
		id = testkit.TaskID(b.t, b.ai.OK("delta", "code", path.before, "dryRun", path.plans))
	}
	b.Set("tickets", "mode", string(mode))
	testkit.Must(b.t, b.tickets.Folder.ClearCalls())
	refusals := b.refusals()

	asked := b.answering(yes, func() { path.act(b, id) })

	wantWrites, wantAsked, wantRefusals := path.writes, 0, 0
	if want == gate.Ask || path.asksFirst {
		wantAsked = 1
	}
	if want == gate.Refuse || want == gate.Ask && !yes {
		wantWrites, wantRefusals = nil, 1
	}
	writes, refusals := b.tickets.Writes(), b.refusals()-refusals
	if !slices.Equal(writes, wantWrites) || asked != wantAsked || refusals != wantRefusals {
		b.t.Errorf("%s, under %s, answering yes=%t:\n got %d question(s), %d refuse entries and writes %q\nwant %d, %d and %q",
			path.name, mode, yes, asked, refusals, writes, wantAsked, wantRefusals, wantWrites)
	}
}

// answering answers each card that is posted while act runs, and returns their
// number. No write may come before the first answer.
func (b *gateBench) answering(yes bool, act func()) (asked int) {
	ctx, stop := context.WithCancel(b.t.Context())
	store, done := gate.Open(b.Dir), make(chan struct{})
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			cards, _ := store.Waiting() // a card that cannot be read is not answered, which fails the case
			for _, card := range cards {
				if asked++; asked == 1 && len(b.tickets.Writes()) > 0 {
					b.t.Errorf("%q came before the answer", b.tickets.Writes())
				}
				if err := store.Answer(card.ID, card.Digest, yes); err != nil {
					b.t.Error(err)
				}
			}
		}
	}()
	defer func() { stop(); <-done }()
	act()
	return
}

func (b *gateBench) refusals() (n int) {
	history, err := journal.Open(b.Dir)
	testkit.Must(b.t, err)
	defer func() { testkit.Must(b.t, history.Close()) }()
	all, err := history.List(journal.Query{})
	testkit.Must(b.t, err)
	for _, line := range all.Lines {
		if line.Type == journal.Refuse {
			n++
		}
	}
	return n
}
