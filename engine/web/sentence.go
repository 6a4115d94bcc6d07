package web

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/gist"
	"mcpdelta/engine/value"
)

// A mood gives the verb for each kind of change and for a call, and the word that joins clauses.
type mood struct {
	verbs      map[gist.Kind]string
	call, join string
}

var (
	plainVerbs = map[gist.Kind]string{gist.Created: "create", gist.Changed: "change", gist.Deleted: "delete", gist.Moved: "move"}

	past   = mood{map[gist.Kind]string{gist.Created: "created", gist.Changed: "changed", gist.Deleted: "deleted", gist.Moved: "moved"}, "called", "and"}
	toCome = mood{plainVerbs, "call", "and"}
	denied = mood{plainVerbs, "call", "or"}
)

// say words a gist: "changed the status of 20 tickets and called send_digest". It is "" for nothing.
func (m mood) say(g *gist.Gist) string {
	var clauses, calls []string
	for _, deed := range g.Deeds {
		clauses = append(clauses, m.verbs[deed.Kind]+" "+deedPhrase(deed, len(g.Deeds) == 1))
	}
	for _, c := range g.Calls {
		phrase := c.Tool
		if c.Count > 1 {
			phrase += " " + whole(c.Count) + " times"
		}
		if c.Subject != "" {
			phrase += " on " + shortName(c.Subject)
		}
		calls = append(calls, phrase)
	}
	if calls != nil {
		clauses = append(clauses, m.call+" "+enumerate(calls, m.join, "other tools"))
	}
	return value.OneLine(enumerate(clauses, m.join, "other kinds of change"))
}

func deedPhrase(d gist.Deed, withTitle bool) string {
	phrase := d.Noun + " " + shortName(d.Name)
	switch {
	case d.Count > 1:
		phrase = count(d.Count, d.Noun)
	case d.Name == "":
		phrase = "a new " + d.Noun
	case d.Kind == gist.Moved:
		from, to := withoutCommonFolder(d.From, d.Name)
		phrase = d.Noun + " " + value.Shorten(from, longestName) + " to " + value.Shorten(to, longestName)
	}
	if withTitle && d.Count == 1 && d.Title != "" {
		phrase += " “" + value.Shorten(d.Title, longestName) + "”"
	}
	if d.Table != "" {
		phrase += " in " + d.Table
	}
	if d.Fields != nil {
		phrase = "the " + enumerate(d.Fields, "and", "") + " of " + phrase
	}
	return phrase
}

// longestName is how much of a name or a title a sentence takes.
const longestName = 64

var fullPath = regexp.MustCompile(`^(/|[A-Za-z]:[/\\])`)

// shortName fits a name into a sentence. Of a full path, the end is what tells.
func shortName(name string) string {
	if fullPath.MatchString(name) {
		name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	}
	return value.Shorten(strings.Join(strings.Fields(name), " "), longestName)
}

func withoutCommonFolder(a, b string) (restOfA, restOfB string) {
	for {
		folder, rest, found := strings.Cut(a, "/")
		if !found || !strings.HasPrefix(b, folder+"/") {
			return a, b
		}
		a, b = rest, b[len(folder)+1:]
	}
}

// enumerate joins words as English does, and counts those past the first few as rest.
func enumerate(words []string, join, rest string) string {
	const most = gist.MostNamed
	if len(words) > most {
		words = append(words[:most-1:most-1], fmt.Sprintf("%d %s", len(words)-most+1, rest))
	}
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	join = " " + join + " "
	if strings.Contains(strings.Join(words, ""), " and ") {
		join = "," + join
	}
	return strings.Join(words[:last], ", ") + join + words[last]
}

var english = message.NewPrinter(language.English)

func whole(n int) string { return english.Sprintf("%d", n) }

func count(n int, noun string) string {
	if n != 1 {
		noun = catalog.Plural(noun)
	}
	return whole(n) + " " + noun
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

var (
	openPlural = regexp.MustCompile(`\b(\d+)((?: [a-z]+){1,3}?)\(s\)`)
	lineMark   = regexp.MustCompile(`^[!?✗] `)
)

// plain sets a line that was worded for a terminal as a person would write it: 2 calls for 2 call(s).
func plain(text string) string {
	text = lineMark.ReplaceAllString(value.OneLine(text), "")
	return openPlural.ReplaceAllStringFunc(text, func(counted string) string {
		counted = strings.TrimSuffix(counted, "(s)")
		if strings.HasPrefix(counted, "1 ") {
			return counted
		}
		return counted + "s"
	})
}

func readable(lines []string) (texts []string) {
	for _, text := range lines {
		texts = append(texts, plain(text))
	}
	return texts
}

// cardSentence says what a card asks for.
func cardSentence(c *gate.Card) string {
	switch text := toCome.say(c.Gist()); {
	case c.Reading:
		return "Read through " + value.OneLine(strings.Join(c.Tools, ", "))
	case c.Live:
		return "Run a live program"
	case text != "":
		return capital(text)
	}
	return capital(plain(c.Summary))
}
