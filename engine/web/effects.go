package web

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/apps"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/gist"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// effects is what a task does or did.
type effects struct {
	Blocks list[block] `json:"blocks"`
	// Direct holds the calls that no block accounts for, and Calls every call.
	Direct  list[direct] `json:"direct"`
	Calls   list[call]   `json:"calls"`
	Stays   list[string] `json:"stays"`
	Notes   list[string] `json:"notes"`
	Program string       `json:"program"`
}

type call struct {
	Text    string `json:"text"`
	Outcome string `json:"outcome,omitempty"` // unless it was simply made
	Error   string `json:"error,omitempty"`
}

// A direct is a call with its arguments as fields, and the first of the objects that it is about to change.
type direct struct {
	Tool    string      `json:"tool"`
	Failed  bool        `json:"failed"`
	Args    list[field] `json:"args"`
	Edits   list[field] `json:"edits"` // the arguments that exchange one text for another, as diffs
	Samples list[table] `json:"samples"`
}

// A list is never null in JSON.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

// A card is a gate.Card as the page shows it.
type card struct {
	effects
	ID       string `json:"id"`
	Digest   string `json:"digest"`
	App      string `json:"app"`
	Sentence string `json:"sentence"`
	Reason   string `json:"reason"`
	Live     bool   `json:"live"`
	// Midway says that its program has more to do after these calls, and Ended that it no longer runs.
	Midway  bool      `json:"midway"`
	Ended   bool      `json:"ended"`
	Expires time.Time `json:"expires"`
}

func cardOf(c *gate.Card) *card {
	if c == nil {
		return nil
	}
	view := &card{
		effects: effects{Blocks: blocksOf(c.Changed()), Stays: readable(c.Stays), Notes: readable(c.Notes), Program: value.Printable(c.Program)},
		ID:      c.ID, Digest: c.Digest, App: appTitle(c.App), Sentence: cardSentence(c), Reason: plain(c.Reason),
		Live: c.Live && !c.Reading, Midway: c.Midway, Ended: c.Alone, Expires: c.Expires,
	}
	for _, text := range c.Calls {
		view.Calls = append(view.Calls, call{Text: value.OneLine(text)})
	}
	for _, d := range c.Direct {
		view.Direct = append(view.Direct, directOf(d))
	}
	return view
}

func appTitle(app string) string { return value.OneLine(apps.Title(app)) }

func directOf(d gate.Direct) direct {
	args := gist.Object{After: &value.Object{}}
	replacements, rest := gist.Replacements(d.Args)
	spread(args.After, "", rest)
	view := direct{Tool: value.OneLine(d.Connector + "." + d.Tool), Args: fieldsOf(args, args.Fields())}
	for _, r := range replacements {
		view.Edits = append(view.Edits, field{Name: value.OneLine(cmp.Or(r.Name, "edit")), Changed: true, Lines: diff(textLines(r.Old, r.New))})
	}
	for _, touch := range d.Touches {
		var sample []gist.Object
		for _, o := range touch.Sample {
			sample = append(sample, o.Gist())
		}
		view.Samples = append(view.Samples, *tableOf(sample))
	}
	return view
}

// spread sets v in flat. A list or an object that holds a text of several lines is set
// part by part, as edits 1 newText, so that the text is shown by its lines.
func spread(flat *value.Object, name string, v any) {
	holdsLines := false
	value.Walk(v, func(leaf any) { holdsLines = holdsLines || isLongText(leaf) })
	items, isList := v.([]any)
	switch {
	case name != "" && (!holdsLines || isScalar(v)):
		flat.Set(name, v)
	case isList:
		for i, item := range items {
			spread(flat, name+" "+whole(i+1), item)
		}
	default:
		for key, member := range value.AsObject(v).All() {
			spread(flat, strings.TrimSpace(name+" "+key), member)
		}
	}
}

func effectsOf(e *journal.Entry, g *gist.Gist) effects {
	out := effects{Blocks: blocksOf(txn.Changed(e)), Notes: notesOf(e, g), Stays: staysOf(e), Program: value.Printable(e.Program)}
	for _, c := range e.Calls {
		name := c.Connector + "." + c.Tool
		if c.Local {
			name = "on disk: " + c.Tool
		}
		outcome := map[string]string{journal.CallFailed: "failed", journal.CallUnknown: "may have been made"}[c.Outcome]
		out.Calls = append(out.Calls, call{Text: value.OneLine(name + " " + value.Literal(c.Args.Copy())), Outcome: outcome, Error: value.Printable(c.Error)})
		failed := outcome != "" && c.Error != ""
		stays := c.AsIs && c.Undo.Stays() && c.Outcome != journal.CallFailed
		if failed || stays {
			view := directOf(gate.Direct{Connector: c.Connector, Tool: c.Tool, Args: c.Args})
			view.Failed = failed
			out.Direct = append(out.Direct, view)
		}
	}
	return out
}

// notesOf returns an entry's notes, but for those that the page tells in its own way.
func notesOf(e *journal.Entry, g *gist.Gist) (notes []string) {
	for i, note := range readable(e.Notes) {
		if !slices.Contains(g.Restated, i) && note != plain(g.Cause) {
			notes = append(notes, note)
		}
	}
	return notes
}

// staysOf says what no undo of a task takes back.
func staysOf(e *journal.Entry) (stays []string) {
	for _, c := range txn.Staying(e) {
		if text := value.OneLine(c.Tool + ": " + c.Stays); !slices.Contains(stays, text) {
			stays = append(stays, text)
		}
	}
	return stays
}
