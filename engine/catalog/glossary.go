package catalog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/value"
)

// Below these sizes in bytes, a type costs less in place than under a name.
const (
	minNamedEnum  = 60
	minNamedLines = 300
)

// A glossary holds the types that one connector's declarations call by name,
// so that each is written once: objects, long lines, and repeated enums.
type glossary struct {
	terms  []*term
	byName map[string]*term
}

type term struct{ name, typ string }

func (t *term) line() string { return "type " + t.name + " = " + t.typ + "\n" }

// define adds a type, under the words of name or, if they are taken, those and a number.
func (g *glossary) define(name, typ string) *term {
	t := &term{name: typeName(name), typ: typ}
	for n := 2; g.byName[t.name] != nil; n++ {
		t.name = typeName(name) + strconv.Itoa(n)
	}
	if g.byName == nil {
		g.byName = map[string]*term{}
	}
	g.terms, g.byName[t.name] = append(g.terms, t), t
	return t
}

// typeName avoids the names that the declarations themselves use.
func typeName(name string) string {
	text := ""
	for _, word := range split(name) {
		letters := []rune(word)
		text += strings.ToUpper(string(letters[:1])) + string(letters[1:])
	}
	if !value.Identifier(text) || slices.Contains([]string{"Record", "Promise", "Partial", "API", "Where", "Rows", "Pick"}, text) {
		return "The" + text
	}
	return text
}

// These match what a printer writes.
var (
	enumMember  = regexp.MustCompile(`(\w+)\??: \(?("(?:[^"\\]|\\.)*"(?: \| "(?:[^"\\]|\\.)*")+(?: \| … /\* \d+ more \*/)?)`)
	anyComment  = regexp.MustCompile(` /\* .*? \*/`)
	typeMention = regexp.MustCompile(`(?:[:|&] |[<(])([^a-z\s"{(][^\s\[;<>()]*)`)
)

// nameEnums names each long enum that stands more than once in the entries and the terms.
func (g *glossary) nameEnums(entries []*entry) {
	var texts []*string
	for _, t := range g.terms {
		texts = append(texts, &t.typ)
	}
	for _, e := range entries {
		texts = append(texts, &e.text)
	}
	found, uses := make([][][]int, len(texts)), map[string]int{}
	for i, text := range texts {
		found[i] = enumMember.FindAllStringSubmatchIndex(*text, -1)
		for _, at := range found[i] {
			uses[(*text)[at[4]:at[5]]]++
		}
	}
	names := map[string]string{}
	for i, text := range texts {
		out, done := "", 0
		for _, at := range found[i] {
			field, enum := (*text)[at[2]:at[3]], (*text)[at[4]:at[5]]
			if uses[enum] < 2 || len(enum) < minNamedEnum {
				continue
			}
			if names[enum] == "" {
				names[enum] = g.defineEnum(field, enum).name
			}
			out, done = out+(*text)[done:at[4]]+names[enum], at[5]
		}
		*text = out + (*text)[done:]
	}
}

func (g *glossary) defineEnum(field, enum string) *term {
	if g.byName[typeName(field)] != nil {
		field += "_kind"
	}
	return g.define(field, enum)
}

// bare returns the term's type as a tool's schema would give it.
func (t *term) bare() string {
	return strings.ReplaceAll(anyComment.ReplaceAllString(t.typ, ""), " readonly ", " ")
}

// needs returns the terms that text mentions, each after those that it mentions itself.
func (g *glossary) needs(text string) (terms []*term) {
	seen := map[*term]bool{}
	var visit func(text string)
	visit = func(text string) {
		for _, mention := range typeMention.FindAllStringSubmatch(text, -1) {
			if t := g.byName[mention[1]]; t != nil && !seen[t] {
				seen[t] = true
				visit(t.typ)
				terms = append(terms, t)
			}
		}
	}
	visit(text)
	return terms
}
