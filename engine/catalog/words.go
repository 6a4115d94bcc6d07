package catalog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// A wordSet is a list of lower-case words to look things up in.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (set wordSet) has(word string) bool { return set[word] }

func (set wordSet) hasAny(words []string) bool { return slices.ContainsFunc(words, set.has) }

func (set wordSet) hasAll(words []string) bool { return len(set.without(words)) == 0 }

func (set wordSet) without(words []string) []string {
	return filter(words, func(word string) bool { return !set[word] })
}

// acronyms respells the ones whose capitals would split in the wrong place.
var acronyms = strings.NewReplacer("OAuth", "Oauth", "IDs", "Ids", "URLs", "Urls", "PRs", "Prs", "MRs", "Mrs")

// split cuts a name or a sentence into lower-case words: getIssueByID gives get, issue, by, id.
func split(name string) []string {
	var words []string
	runes, start := []rune(acronyms.Replace(name)), 0
	cut := func(end, next int) {
		if end > start {
			words = append(words, strings.ToLower(string(runes[start:end])))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			cut(i, i+1)
		case i > start && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])):
			cut(i, i)
		}
	}
	cut(len(runes), 0)
	return words
}

var (
	irregular = map[string]string{
		"children": "child", "people": "person", "indices": "index", "statuses": "status", "aliases": "alias",
		"analyses": "analysis", "canvases": "canvas", "caches": "cache", "movies": "movie", "cookies": "cookie",
		"menus": "menu", "skus": "sku", "cpus": "cpu", "gpus": "gpu", "quizzes": "quiz", "heroes": "hero", "valves": "valve",
		"niches": "niche", "calories": "calorie", "diagnoses": "diagnosis", "criteria": "criterion", "matrices": "matrix",
		"vertices": "vertex", "campuses": "campus", "bonuses": "bonus", "buses": "bus", "viruses": "virus", "corpora": "corpus",
	}
	notPlural = setOf("status alias canvas series species news analytics dns sms as is its this has ts")
)

func singular(word string) string {
	if one, ok := irregular[word]; ok {
		return one
	}
	switch {
	case notPlural[word] || endsWith(word, "ss", "us", "sis") || len(word) < 3:
		return word
	case endsWith(word, "ies") && len(word) > 4:
		return word[:len(word)-3] + "y"
	case endsWith(word, "lves"):
		return word[:len(word)-3] + "f"
	case endsWith(word, "sses", "xes", "ches", "shes"):
		return word[:len(word)-2]
	}
	return strings.TrimSuffix(word, "s")
}

// Plural returns the plural of a noun in English, by the regular rules.
func Plural(word string) string {
	switch {
	case word == "child":
		return "children"
	case endsWith(word, "s", "x", "ch", "sh"):
		return word + "es"
	case endsWith(word, "y") && !endsWith(word, "ay", "ey", "oy", "uy", "by"):
		return word[:len(word)-1] + "ies"
	}
	return word + "s"
}

func isPlural(word string) bool { return singular(word) != word }

func endsWith(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// A noun names a kind of thing in singular words: pull, request.
type noun []string

func nounOf(words []string) noun {
	n := make(noun, len(words))
	for i, word := range words {
		n[i] = singular(word)
	}
	return n
}

// shortened gives one spelling to words that servers abbreviate in some names and not in others.
var shortened = map[string]string{
	"repository": "repo", "organization": "org", "organisation": "org", "directory": "dir", "document": "doc",
	"message": "msg", "database": "db", "application": "app", "environment": "env", "configuration": "config",
	"variable": "var", "property": "prop", "pr": "pull", "mr": "mergerequest",
}

// id is equal for two spellings of one noun: test_case and testcase, repo and repository.
func (n noun) id() string {
	id := ""
	for i := range n {
		id += n.spelling(i)
	}
	return id
}

func (n noun) spelling(i int) string {
	if n[i] == "request" && i > 0 && n[i-1] == "pull" {
		return ""
	}
	return cmp.Or(shortened[n[i]], n[i])
}

// head is the word that says what kind of thing it is: an issue comment is a comment.
func (n noun) head() string {
	if len(n) == 0 {
		return ""
	}
	return n[len(n)-1]
}

// after returns what follows prefix, and whether n starts with it.
func (n noun) after(prefix noun) (noun, bool) {
	// Every spelling of a word starts alike, which settles most calls at once.
	if len(n) == 0 || len(prefix) == 0 || n[0][0] != prefix[0][0] {
		return n, false
	}
	rest, end := prefix.id(), 0
	for ; end < len(n) && strings.HasPrefix(rest, n.spelling(end)); end++ {
		rest = rest[len(n.spelling(end)):]
	}
	if rest != "" {
		return n, false
	}
	return n[end:], true
}

// is reports whether both are spellings of one noun.
func (n noun) is(other noun) bool {
	rest, starts := n.after(other)
	return starts && len(rest) == 0 || len(n)+len(other) == 0
}

// within reports whether other is n with more words before its head: label, email label.
func (n noun) within(other noun) bool {
	return len(n) > 0 && len(n) <= len(other) && n[len(n)-1:].is(other[len(other)-1:]) &&
		!slices.ContainsFunc(n, func(word string) bool { return !slices.Contains(other, word) })
}

// contained reports whether n is other with a container's name added: folder item, acme project issue.
func (n noun) contained(other noun) bool { return n.content() != nil && n.content().is(other) }

// content returns n without its container's name, or nil if it has none.
func (n noun) content() noun {
	at := slices.IndexFunc(n, containers.has)
	if at < 0 || at == len(n)-1 {
		return nil
	}
	return slices.Concat(n[:at], n[at+1:])
}

// subordinate reports whether n is by its name a part of another of its kind: subtask, child page.
func (n noun) subordinate() bool {
	return slices.ContainsFunc(n, func(word string) bool { return word == "child" || strings.HasPrefix(word, "sub") })
}

func (n noun) String() string { return strings.Join(n, "_") }

// firstSentence returns the start of a description, on one line.
func firstSentence(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	for i := 0; ; i += 2 {
		dot := strings.Index(text[i:], ". ")
		if dot < 0 {
			return strings.TrimSuffix(oneLine(text), ".")
		}
		if i += dot; !endsWith(text[:i], "e.g", "i.e", "etc") {
			return oneLine(text[:i])
		}
	}
}

// mentions reports whether text holds one of the lower-case phrases, in any case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Words returns the words of a name, in lower case.
func Words(name string) []string { return split(name) }
