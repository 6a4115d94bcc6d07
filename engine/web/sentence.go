package web

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

// A tense gives the verb for each kind of change, and for a call.
type tense map[string]string

const called = "called"

var (
	past   = tense{created: "created", changed: "changed", deleted: "deleted", called: "called"}
	toCome = tense{created: "create", changed: "change", deleted: "delete", called: "call"}
)

// sentence says what is done to objects, and which other tools are called:
// "Changed the status of 20 tickets and called send_digest". It is "" for nothing.
func sentence(verbs tense, objects []gate.Object, tools []string) string {
	var clauses []string
	for _, kind := range []string{deleted, created, changed} {
		for _, group := range groupBy(objects, func(o gate.Object) string { return kindOf(o) + " " + o.Collection }) {
			if kindOf(group[0]) == kind {
				clauses = append(clauses, verbs[kind]+" "+fieldsPhrase(group)+objectsPhrase(group, len(objects) == 1))
			}
		}
	}
	var calls []string
	for _, same := range groupBy(tools, func(tool string) string { return tool }) {
		if len(same) == 1 {
			calls = append(calls, same[0])
		} else {
			calls = append(calls, fmt.Sprintf("%s %d times", same[0], len(same)))
		}
	}
	if len(calls) > 0 {
		clauses = append(clauses, verbs[called]+" "+enumerate(calls, "other tools"))
	}
	return capital(value.OneLine(enumerate(clauses, "other kinds of change")))
}

// fieldsPhrase names the fields that changed, if they are few.
func fieldsPhrase(group []gate.Object) string {
	var names []string
	for _, o := range group {
		for _, name := range fieldNames(o) {
			if !slices.Contains(names, name) && differs(o, name) {
				names = append(names, name)
			}
		}
	}
	if kindOf(group[0]) != changed || len(names) == 0 || len(names) > maxNamed {
		return ""
	}
	return "the " + enumerate(names, "") + " of "
}

func objectsPhrase(group []gate.Object, withTitle bool) string {
	noun := strings.ReplaceAll(group[0].Collection, "_", " ")
	if len(group) > 1 {
		return fmt.Sprintf("%d %s", len(group), catalog.Plural(noun))
	}
	phrase := strings.TrimSpace(noun + " " + shorten(group[0].Name))
	if group[0].Before == nil && strings.HasPrefix(group[0].Name, "new "+group[0].Collection) { // it has no key yet
		phrase = "a new " + noun
	}
	if title := titleOf(group[0]); withTitle && title != "" {
		phrase += " “" + title + "”"
	}
	return phrase
}

// maxNamed is the longest list that a sentence spells out.
const maxNamed = 4

// enumerate joins words as English does, and counts those past maxNamed as rest.
func enumerate(words []string, rest string) string {
	if len(words) > maxNamed {
		words = append(words[:maxNamed-1:maxNamed-1], fmt.Sprintf("%d %s", len(words)-maxNamed+1, rest))
	}
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	and := " and "
	if strings.Contains(strings.Join(words, ""), and) {
		and = "," + and
	}
	return strings.Join(words[:last], ", ") + and + words[last]
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// groupBy groups items by key, in order of first appearance.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		i, ok := index[key(item)]
		if !ok {
			i, groups = len(groups), append(groups, nil)
			index[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// cardSentence says what a card asks for.
func cardSentence(c *gate.Card) string {
	if c.Live && !c.Reading {
		return "Run a live program"
	}
	if text := sentence(toCome, c.Objects, c.Tools); text != "" {
		return text
	}
	return capital(value.OneLine(c.Summary))
}
