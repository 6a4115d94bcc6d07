package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// legend says what the declarations cannot show by themselves.
	legend   = "Prefer collections to tools. A tool with a return type reads; the others write.\n"
	lookUp   = `Not shown here: look it up first, with delta_read { refs: ["api:CONNECTOR"] } or { find: "words" }.` + "\n"
	maxPiece = 7500 // some AI apps move an answer above 8 KB out of the conversation
)

// A tier is a kind of declaration. When not all fit, the earlier tiers are shown first.
type tier int

const (
	collectionTier tier = iota
	plainToolTier       // the tools that no collection offers
	coveredToolTier
	instructionTier
	tiers
)

// An entry is one declaration, and what a search looks through to find it.
type entry struct {
	tier        tier
	name, about string
	text        string
	shown       bool
}

func (n Named) entries() []*entry {
	var entries []*entry
	if text := oneLine(n.Instructions); text != "" {
		entries = append(entries, &entry{tier: instructionTier, text: "// " + CodeName(n.Name) + " says: " + clip(text, 400) + "\n"})
	}
	if n.Helpers != "" {
		entries = append(entries, &entry{tier: collectionTier, name: "browser page", text: n.Helpers})
	}
	for _, c := range n.Catalog.Collections {
		entries = append(entries, &entry{tier: collectionTier, name: c.Name, text: n.declareCollection(c, compact)})
	}
	for _, t := range n.Catalog.Tools {
		e := &entry{tier: plainToolTier, name: t.Name, about: t.Description, text: n.declareTool(t, compact)}
		if n.Catalog.covered(t) {
			e.tier = coveredToolTier
		}
		entries = append(entries, e)
	}
	return entries
}

// Overview returns what a model reads first, in at most budget bytes: an index
// of the connectors, then as much of their typed API as fits. The same
// connectors give the same bytes, in whatever order they come.
func Overview(all []Named, budget int) string { return OverviewWithin(all, budget, budget) }

// OverviewWithin is Overview with a smaller budget for the index alone.
func OverviewWithin(all []Named, indexBudget, budget int) string {
	if len(all) == 0 {
		return ""
	}
	all = slices.SortedFunc(slices.Values(all), func(a, b Named) int { return cmp.Compare(a.Name, b.Name) })
	head := index(all, min(indexBudget, budget)-len(lookUp))
	sections := make([][]*entry, len(all))
	whole := len(head) + len(legend)
	for i, n := range all {
		sections[i] = n.entries()
		whole += sizeOf(sections[i])
	}
	room := budget - len(head) - len(legend)
	if whole > budget {
		room -= len(lookUp)
	}
	choose(sections, room)

	var body strings.Builder
	for _, e := range slices.Concat(sections...) {
		if e.shown {
			body.WriteString(e.text)
		}
	}
	if whole > budget {
		head += lookUp
	}
	if body.Len() > 0 {
		head += legend + body.String()
	}
	return strings.ToValidUTF8(head[:min(len(head), max(budget, 0))], "")
}

func sizeOf(entries []*entry) (size int) {
	for _, e := range entries {
		size += len(e.text)
	}
	return size
}

// choose marks the entries that fit. Within a tier the smaller connectors go
// first, so that as many as can be are whole.
func choose(sections [][]*entry, room int) {
	for t := range tiers {
		var groups [][]*entry
		for _, entries := range sections {
			groups = append(groups, filter(entries, func(e *entry) bool { return e.tier == t }))
		}
		slices.SortStableFunc(groups, func(a, b []*entry) int { return sizeOf(a) - sizeOf(b) })
		for _, e := range slices.Concat(groups...) {
			if e.shown = len(e.text) <= room; e.shown {
				room -= len(e.text)
			}
		}
	}
}

// index names each connector, with as many of its collections as the budget allows.
func index(all []Named, budget int) string {
	for _, most := range []int{12, 5, 2, 0} {
		lines := make([]string, len(all))
		for i, n := range all {
			lines[i] = n.indexLine(most)
		}
		if text := "Connectors:\n" + strings.Join(lines, "\n") + "\n"; len(text) <= budget {
			return text
		}
	}
	names := make([]string, len(all))
	for i, n := range all {
		names[i] = CodeName(n.Name)
	}
	text := "Connectors: " + strings.Join(names, ", ") + "\n"
	for shown := len(all) - 1; len(text) > budget && shown >= 0; shown-- {
		text = fmt.Sprintf("Connectors: %s (%d more in api:)\n", strings.Join(names[:shown], ", "), len(all)-shown)
	}
	return text
}

func (n Named) indexLine(most int) string {
	collections := slices.Clone(n.Catalog.Collections)
	slices.SortStableFunc(collections, func(a, b *Collection) int { return len(b.ops()) + len(b.Lines) - len(a.ops()) - len(a.Lines) })
	var names []string
	for _, c := range collections[:min(most, len(collections))] {
		names = append(names, c.Name)
	}
	if names != nil && len(collections) > most {
		names = append(names, "…")
	}
	line := fmt.Sprintf("%s (%d tools)", CodeName(n.Name), len(n.Catalog.Tools))
	if names != nil {
		line += ": " + strings.Join(names, ", ")
	}
	return line
}

// Lookup answers api:CONNECTOR with its declarations, api:CONNECTOR.NAME with all
// that is known of one tool or collection, and api: alone with the index. A long
// answer comes in pieces, each of which names the next: api:CONNECTOR:2.
func Lookup(all []Named, ref string) (string, error) {
	asked, piece := strings.TrimPrefix(strings.TrimSpace(ref), "api:"), 1
	if at := strings.LastIndexByte(asked, ':'); at >= 0 {
		if number, err := strconv.Atoi(asked[at+1:]); err == nil {
			asked, piece = asked[:at], number
		}
	}
	text, err := lookupWhole(all, asked)
	if err != nil {
		return "", err
	}
	pieces := inPieces(text)
	switch {
	case piece < 1 || piece > len(pieces):
		return "", fmt.Errorf("api:%s has %d piece(s), and no piece %d", asked, len(pieces), piece)
	case piece < len(pieces):
		return fmt.Sprintf("%sPiece %d of %d. Next: delta_read { refs: [\"api:%s:%d\"] }\n", pieces[piece-1], piece, len(pieces), asked, piece+1), nil
	}
	return pieces[piece-1], nil
}

func lookupWhole(all []Named, asked string) (string, error) {
	if asked == "" {
		return index(all, 1<<30), nil
	}
	var names []string
	var found *Named
	member := ""
	for i, n := range all {
		names = append(names, CodeName(n.Name))
		for _, name := range []string{n.Name, CodeName(n.Name)} {
			if rest, ok := strings.CutPrefix(asked+".", name+"."); ok && (found == nil || len(rest) < len(member)) {
				found, member = &all[i], rest
			}
		}
	}
	if found == nil {
		connector, _, _ := strings.Cut(asked, ".")
		return "", fmt.Errorf("no connector %q%s", connector, cmp.Or(didYouMean(connector, names), " → there is "+cmp.Or(clip(strings.Join(names, ", "), 600), "none")))
	}
	if member = strings.TrimSuffix(member, "."); member != "" {
		return found.declareMember(member)
	}
	entries := found.entries()
	slices.SortStableFunc(entries, func(a, b *entry) int { return count(a.tier == coveredToolTier) - count(b.tier == coveredToolTier) })
	text := legend
	for _, e := range entries {
		if e.tier == instructionTier {
			e.text = "// " + CodeName(found.Name) + " says: " + clip(oneLine(found.Instructions), complete.about) + "\n"
		}
		text += e.text
	}
	return text, nil
}

func (n Named) declareMember(name string) (string, error) {
	var names []string
	for _, c := range n.Catalog.Collections {
		if names = append(names, c.Name); c.Name == name {
			return n.declareCollection(c, complete), nil
		}
	}
	t := cmp.Or(n.Catalog.Tool(name), find(n.Catalog.Tools, func(t *Tool) bool { return CodeName(t.Name) == name }))
	if t != nil {
		return n.declareTool(t, complete), nil
	}
	for _, t := range n.Catalog.Tools {
		names = append(names, CodeName(t.Name))
	}
	return "", fmt.Errorf("%s has no tool or collection %q%s", CodeName(n.Name), name,
		cmp.Or(didYouMean(name, names), ` → look for it with delta_read { find: "words" }`))
}

// inPieces cuts text between lines, or between words where one line is too long.
func inPieces(text string) []string {
	var pieces []string
	for len(text) > maxPiece {
		head := text[:maxPiece]
		end := strings.LastIndexByte(head, '\n') + 1
		if end == 0 {
			end = cmp.Or(strings.LastIndexByte(head, ' ')+1, len(strings.ToValidUTF8(head, "")))
		}
		pieces, text = append(pieces, strings.TrimSuffix(text[:end], "\n")+"\n"), text[end:]
	}
	return append(pieces, text)
}

// maxFound bounds the declarations that one search answers with.
const maxFound = 12

// Find returns the declarations that best match some words, the best first.
func Find(all []Named, words string) string {
	wanted := nounOf(prepositions.without(fillers.without(split(words))))
	type match struct {
		text  string
		score int
	}
	var matches []match
	for _, n := range all {
		for _, e := range n.entries() {
			if score := e.score(wanted, nounOf(split(n.Name))); score > 0 && e.tier != instructionTier {
				matches = append(matches, match{e.text, score})
			}
		}
	}
	if matches == nil {
		return fmt.Sprintf("Nothing in the API matches %q. Try other words, or delta_read { refs: [\"api:CONNECTOR\"] }.\n", clip(words, 100))
	}
	slices.SortStableFunc(matches, func(a, b match) int { return b.score - a.score })
	text, shown := "", 0
	for _, m := range matches {
		if shown == maxFound || m.score*2 < matches[0].score || shown > 0 && len(text)+len(m.text) > maxPiece {
			break
		}
		text, shown = text+clip(m.text, maxPiece), shown+1
	}
	if shown < len(matches) {
		text += fmt.Sprintf("%d more match less well: add words, or read one with delta_read { refs: [\"api:CONNECTOR.NAME\"] }.\n", len(matches)-shown)
	}
	return text
}

// score weighs each word by where it stands. A verb also matches the others of its kind.
func (e *entry) score(wanted, connector noun) int {
	name, rest := nounOf(split(e.name)), nounOf(split(e.about+" "+e.text))
	score, mine := 0, 0
	for _, word := range wanted {
		alike := func(other string) bool {
			return slices.ContainsFunc(verbKinds, func(kind []wordSet) bool { return inAny(kind, word) && inAny(kind, other) })
		}
		switch {
		case slices.Contains(connector, word):
			mine += 12
		case slices.Contains(name, word):
			score += 12 + 6*count(e.tier == collectionTier)
		case slices.ContainsFunc(name, alike):
			score += 8
		case slices.Contains(rest, word):
			score += 4
		}
	}
	if score == 0 && mine < 12*len(wanted) {
		return 0
	}
	return max(0, score+mine-min(len(name), 3))
}

var verbKinds = [][]wordSet{{getVerbs}, {listVerbs, searchVerbs}, {createVerbs, addVerbs}, {updateVerbs, upsertVerbs}, {deleteVerbs}}

func inAny(sets []wordSet, word string) bool {
	return slices.ContainsFunc(sets, func(set wordSet) bool { return set[word] })
}
