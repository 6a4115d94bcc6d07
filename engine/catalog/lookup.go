package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/value"
)

// maxPiece keeps an answer under 8 KB, above which some AI apps move it out of the conversation.
const maxPiece = 7500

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
		return index(all), nil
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
		return "", fmt.Errorf("no connector %q%s", connector, cmp.Or(didYouMean(connector, names), " → there is "+cmp.Or(value.Shorten(strings.Join(names, ", "), 600), "none")))
	}
	if member = strings.TrimSuffix(member, "."); member != "" {
		return found.declareMember(member)
	}
	entries := append(found.says(complete.about), found.entries()...)
	slices.SortStableFunc(entries, func(a, b *entry) int { return count(a.tier == coveredToolTier) - count(b.tier == coveredToolTier) })
	return rules([]Named{*found}) + defined{}.write(entries...), nil
}

func (n Named) declareMember(name string) (string, error) {
	var names []string
	for _, c := range n.Catalog.Collections {
		if names = append(names, c.Name); c.Name == name {
			return defined{}.write(n.declare([]*Collection{c}, nil, complete)...), nil
		}
	}
	for _, t := range n.tables() {
		if names = append(names, t.Name); t.Name == name && n.Catalog.Tool(name) == nil {
			return defined{}.write(n.declareTable(t)), nil
		}
	}
	t := cmp.Or(n.Catalog.Tool(name), find(n.Catalog.Tools, func(t *Tool) bool { return CodeName(t.Name) == name }))
	if t != nil {
		return defined{}.write(n.declare(nil, []*Tool{t}, complete)...), nil
	}
	if n.Helpers != "" && name == helpersName || strings.Contains(n.Helpers, "."+name+"(") {
		return n.Helpers, nil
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
		*entry
		score int
	}
	var matches []match
	for _, n := range all {
		for _, e := range n.entries() {
			if score := e.score(wanted, nounOf(split(n.Name))); score > 0 {
				matches = append(matches, match{e, score})
			}
		}
	}
	if matches == nil {
		return fmt.Sprintf("Nothing in the API matches %q. Try other words, or delta_read { refs: [\"api:CONNECTOR\"] }.\n", value.Shorten(words, 100))
	}
	slices.SortStableFunc(matches, func(a, b match) int { return b.score - a.score })
	text, shown, given := "", 0, defined{}
	for _, m := range matches {
		if shown == maxFound || m.score*2 < matches[0].score || shown > 0 && len(text)+len(given.peek(m.entry)) > maxPiece {
			break
		}
		text, shown = text+value.Shorten(given.write(m.entry), maxPiece), shown+1
	}
	if shown < len(matches) {
		text += fmt.Sprintf("%d more match less well: add words, or read one with delta_read { refs: [\"api:CONNECTOR.NAME\"] }.\n", len(matches)-shown)
	}
	return text
}

// score weighs each word by where it stands. A verb also matches the others of its kind.
func (e *entry) score(wanted, connector noun) int {
	name, rest := nounOf(split(e.name)), nounOf(split(e.about+" "+defined{}.peek(e)))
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
