package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A tier is a kind of declaration.
type tier int

const (
	collectionTier tier = iota
	plainToolTier       // the tools that no collection offers
	tableTier
	coveredToolTier
	instructionTier
)

// An entry is one declaration, and what a search looks through to find it.
type entry struct {
	tier        tier
	name, about string
	text        string
	needs       []*term // the types that text calls by name
}

// helpersName stands for all of a connector's helpers, which are declared together.
const helpersName = "browser_page"

// defined holds the terms that a text has given so far.
type defined map[*term]bool

// peek returns an entry's text, after the terms that it needs and that are not given yet.
func (d defined) peek(e *entry) (text string) {
	for _, t := range e.needs {
		if !d[t] {
			text += t.line()
		}
	}
	return text + e.text
}

// write is peek, and takes those terms as given from now on.
func (d defined) write(entries ...*entry) string {
	var out strings.Builder
	for _, e := range entries {
		out.WriteString(d.peek(e))
		for _, t := range e.needs {
			d[t] = true
		}
	}
	return out.String()
}

// entries returns the connector's helpers, its collections with the richest first, then its tools.
func (n Named) entries() []*entry {
	entries := n.declare(richestFirst(n.Catalog.Collections), n.Catalog.Tools, compact)
	for _, t := range n.tables() {
		entries = append(entries, n.declareTable(t))
	}
	if n.Helpers != "" {
		entries = slices.Insert(entries, 0, &entry{tier: collectionTier, name: helpersName, text: n.Helpers})
	}
	return entries
}

// says returns the connector's own instructions in at most size bytes, as one entry or none.
func (n Named) says(size int) []*entry {
	if text := oneLine(n.Instructions); text != "" {
		return []*entry{{tier: instructionTier, text: "// " + CodeName(n.Name) + " says: " + value.Shorten(text, size) + "\n"}}
	}
	return nil
}

func richestFirst(collections []*Collection) []*Collection {
	return slices.SortedStableFunc(slices.Values(collections), func(a, b *Collection) int { return b.richness() - a.richness() })
}

// richness counts the things that can be done to an object and to its lines.
func (c *Collection) richness() int {
	sum := len(c.ops())
	for _, lines := range c.Lines {
		sum += lines.richness()
	}
	return sum
}

// declare returns an entry for each collection and tool. What they share is written once.
func (n Named) declare(collections []*Collection, tools []*Tool, d detail) (entries []*entry) {
	g := &glossary{}
	d.glossary = g
	for _, c := range collections {
		g.define(c.Name, "") // before any line takes the name
	}
	var shapes []string // each object's bare type, then its name
	for i, c := range collections {
		object := g.terms[i]
		object.typ = n.objectType(c, d)
		methods := n.methods(c, object.name, d)
		if bare := object.bare(); strings.Count(bare, ";") > 1 {
			shapes = append(shapes, bare, object.name)
			methods = strings.NewReplacer(bare+" | "+object.name, object.name, bare, object.name).Replace(methods)
		}
		entries = append(entries, &entry{tier: collectionTier, name: c.Name, text: CodeName(n.Name) + "." + c.Name + ": " + methods + "\n"})
	}
	byName, told := strings.NewReplacer(shapes...), ""
	for _, t := range g.terms {
		told += t.typ
	}
	for _, t := range tools {
		e := &entry{tier: plainToolTier, name: t.Name, about: t.Description, text: n.declareTool(t, d)}
		if head, rest, ok := strings.Cut(e.text, "{"); ok { // the arguments themselves stay spelled out
			e.text = head + "{" + byName.Replace(rest)
		}
		if n.Catalog.covered(t) {
			e.tier, e.text = coveredToolTier, withoutNotesOf(told, e.text)
		}
		entries = append(entries, e)
	}
	g.nameEnums(entries)
	for _, e := range entries {
		e.needs = g.needs(e.text)
	}
	return entries
}

// withoutNotesOf drops the notes on a tool's arguments that told has already.
func withoutNotesOf(told, line string) string {
	end := strings.LastIndex(line, "})")
	if end < 0 {
		return line
	}
	return anyComment.ReplaceAllStringFunc(line[:end], func(note string) string {
		if strings.Contains(told, note) && !strings.HasSuffix(note, " more */") {
			return ""
		}
		return note
	}) + line[end:]
}
