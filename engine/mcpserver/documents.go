package mcpserver

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine"
	"mcpdelta/engine/catalog"
	"mcpdelta/engine/docset"
	"mcpdelta/engine/document"
	"mcpdelta/engine/services"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// writeRules teach the text form. The forms of the connector's kinds follow them.
const writeRules = `Change %s documents in one task: checked, all or nothing, read back. Mix any of:
edits: like a file editor, on the text as read.
replace: in the values of a scope, a ref or *; needs no read.
docs: whole texts, to create (key "new" if the service gives it) or make exactly so. Lines left out are deleted; header attributes left out keep their value.
A line belongs to the one above that is indented less. Quote values as in JSON; leave out defaults.
`

// formsRef is the ref that gives the forms and limits, where a description has no room for them all.
const formsRef = "?"

// documentTools returns the tools of each connector that is served as documents,
// and a note that sends the model from delta to them.
func (s *server) documentTools(ctx context.Context) (tools []tool, note string) {
	sets := s.engine.Services.DocumentSets(ctx)
	var ways []string
	for _, set := range sets {
		prefix := ""
		if len(sets) > 1 {
			prefix = toolPrefix(set.Connector, tools)
		}
		for _, t := range (documents{set}).tools(s.app.description) {
			t.name = prefix + t.name
			tools = append(tools, t)
		}
		ways = append(ways, fmt.Sprintf("%s, use the tools %sread, %[2]sfind and %[2]swrite", catalog.CodeName(set.Connector), prefix))
	}
	if ways != nil {
		note = "For " + value.Clip(strings.Join(ways, "; for "), 300) + "; a program must first look up api:CONNECTOR.\n"
	}
	return tools, note
}

// toolPrefix returns what opens the names of a connector's tools: its own
// name, in the characters and the length that every app takes, and unlike any other tool's.
func toolPrefix(connector string, earlier []tool) string {
	const longest = 30
	name := unsafeInName.ReplaceAllString(connector, "_")
	if name == "" || !unicode.IsLetter(rune(name[0])) {
		name = "c" + name
	}
	name = name[:min(len(name), longest)]
	prefix, taken := name+"_", slices.Concat(mainTools(), earlier)
	for n := 2; slices.ContainsFunc(taken, func(t tool) bool { return t.name == prefix+"read" }); n++ {
		prefix = fmt.Sprintf("%s%d_", name, n)
	}
	return prefix
}

var unsafeInName = regexp.MustCompile(`\W`)

type documents struct{ services.DocumentSet }

func (d documents) tools(room int) []tool {
	text := func(name string) param { return param{name: name, kind: "string"} }
	list := func(name string, fields ...param) param {
		if fields == nil {
			return param{name: name, kind: "array", items: textItem}
		}
		return param{name: name, kind: "array", items: &param{kind: "object", fields: fields}}
	}
	args, name := param{name: "args", kind: "object"}, d.Connector
	tools := []tool{{
		name: "read", about: d.aboutRead(), params: []param{list("refs")}, readOnly: true, run: d.read,
	}, {
		name: "find", about: "Lines of " + name + " documents whose values hold a text. in: a scope, else all.",
		params: []param{text("value"), text("in")}, readOnly: true, run: d.find,
	}, {
		name: "write", about: d.aboutWrite(room), run: d.write,
		params: []param{
			list("docs"),
			list("edits", text("ref"), text("old"), text("new"), param{name: "all", kind: "boolean"}),
			list("replace", text("find"), text("with"), text("in")),
			list("delete"), {name: "dryRun", kind: "boolean"},
		},
	}, {
		name: "undo", about: "Revert a task, unless its documents have changed since.", params: []param{text("id")}, run: d.undo,
	}, {
		name: "op", about: "Call another " + name + " tool as it is, for real. delta_read refs [\"api:" + name + "\"] declares them.",
		params: []param{text("tool"), args}, run: d.op,
	}}
	if len(d.Runs) > 0 {
		run := tool{name: "run", about: d.aboutRun(room), params: []param{list("refs"), args}, run: d.run}
		if len(d.Runs) > 1 {
			run.params = append(run.params, text("tool"))
		}
		tools = append(tools, run)
	}
	return tools
}

func (d documents) aboutRead() string {
	const mostKinds = 8
	var refs []string
	for _, kind := range d.Kinds[:min(len(d.Kinds), mostKinds)] {
		refs = append(refs, kind.Name+" <"+document.Pattern(kind)+">")
	}
	about := "Read " + d.Connector + " documents as text. A ref is " + strings.Join(refs, " or ") + "; the kind is optional. * lists all"
	if slices.ContainsFunc(d.Kinds, func(kind *catalog.Collection) bool { return len(kind.Scope) > 0 }) {
		about += "; a scope (a ref less its last part) lists what is in it; SCOPE/* reads all that"
	}
	return about + "."
}

// forms returns the connector's limits, then the form of each kind.
func (d documents) forms() (parts []string) {
	var limits []string
	for _, kind := range d.Kinds {
		parts, limits = append(parts, document.Guide(kind)+"\n"), append(limits, document.Limits(kind)...)
	}
	if len(limits) > 0 {
		parts = slices.Insert(parts, 0, "Limits: "+strings.Join(limits, "; ")+".\n")
	}
	return parts
}

func (d documents) aboutWrite(room int) string {
	const more = `The rest of the forms and limits: read ["` + formsRef + `"].`
	about, parts := fmt.Sprintf(writeRules, d.Connector), d.forms()
	if whole := about + strings.Join(parts, ""); len(whole) <= room {
		return whole
	}
	for _, part := range parts {
		if len(about)+len(part)+len(more) <= room {
			about += part
		}
	}
	return about + more
}

func (d documents) aboutRun(room int) string {
	about := "Run each ref or scope for real, which can't be undone. Its key is added to args of:"
	for _, tool := range d.Runs {
		line := "\n" + tool.Name + " " + tool.Takes()
		if len(about)+len(line) > room/2 {
			return about + "\n…"
		}
		about += line
	}
	return about
}

// start runs a task on the documents, with the call's arguments for its history.
func (documents) start(c *call, name string, begin func(context.Context, *engine.Engine, txn.Origin) *engine.Task) *mcp.CallToolResult {
	return c.run(func(ctx context.Context, req txn.Origin) *engine.Task {
		req.Args, req.DryRun = value.Of(name, c.args), c.args.Get("dryRun") == true
		return begin(ctx, c.server.engine, req)
	})
}

func (d documents) read(c *call) *mcp.CallToolResult {
	refs := texts(c.args.List("refs"))
	if slices.Contains(refs, formsRef) {
		c.note, refs = strings.Join(d.forms(), "")+"\n", slices.DeleteFunc(refs, func(ref string) bool { return ref == formsRef })
		if len(refs) == 0 {
			return c.text(c.note, nil)
		}
	}
	return d.start(c, "read", func(ctx context.Context, e *engine.Engine, req txn.Origin) *engine.Task {
		return e.Start(ctx, req, e.Documents.Read(d.Connector, refs))
	})
}

func (d documents) find(c *call) *mcp.CallToolResult {
	return d.start(c, "find", func(ctx context.Context, e *engine.Engine, req txn.Origin) *engine.Task {
		return e.Start(ctx, req, e.Documents.Find(d.Connector, c.args.Str("value"), c.args.Str("in")))
	})
}

func (d documents) write(c *call) *mcp.CallToolResult {
	w := docset.Write{Docs: texts(c.args.List("docs")), Delete: texts(c.args.List("delete"))}
	// A missing new or with is not taken for "", which would delete what was found.
	var faults []string
	each := func(list string, needed []string, take func(*value.Object)) {
		for i, item := range c.args.List(list) {
			o := item.(*value.Object)
			if missing := slices.DeleteFunc(slices.Clone(needed), o.Has); len(missing) > 0 {
				faults = append(faults, fmt.Sprintf("%s[%d] lacks %s", list, i, strings.Join(missing, ", ")))
			}
			take(o)
		}
	}
	each("edits", []string{"ref", "old", "new"}, func(o *value.Object) {
		w.Edits = append(w.Edits, docset.Edit{Ref: o.Str("ref"), Edit: document.Edit{Old: o.Str("old"), New: o.Str("new"), All: o.Get("all") == true}})
	})
	each("replace", []string{"find", "with", "in"}, func(o *value.Object) {
		w.Replace = append(w.Replace, docset.Rule{Find: o.Str("find"), With: o.Str("with"), In: o.Str("in")})
	})
	if len(faults) > 0 {
		return c.mistake(strings.Join(faults, "; "), `an edit is { ref, old, new }, and a rule { find, with, in }; in is a scope, a ref or "*"`)
	}
	return d.start(c, "write", func(ctx context.Context, e *engine.Engine, req txn.Origin) *engine.Task {
		return e.Start(ctx, req, e.Documents.Write(d.Connector, w))
	})
}

func (documents) undo(c *call) *mcp.CallToolResult {
	return c.run(func(ctx context.Context, req txn.Origin) *engine.Task {
		return c.server.engine.Undo(ctx, strings.TrimSpace(c.args.Str("id")), req)
	})
}

func (d documents) op(c *call) *mcp.CallToolResult {
	return d.start(c, "op", func(ctx context.Context, e *engine.Engine, req txn.Origin) *engine.Task {
		return e.Start(ctx, req, e.Documents.CallTool(d.Connector, c.args.Str("tool"), c.args.Obj("args")))
	})
}

func (d documents) run(c *call) *mcp.CallToolResult {
	return d.start(c, "run", func(ctx context.Context, e *engine.Engine, req txn.Origin) *engine.Task {
		return e.Start(ctx, req, e.Documents.Run(d.Connector, c.args.Str("tool"), texts(c.args.List("refs")), c.args.Obj("args")))
	})
}
