package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A form says how the objects of one collection are written: as a header with
// its attributes, or as one line. Each slot that has no other place is an option.
type form struct {
	c       *catalog.Collection
	parent  *form // nil for a header
	keyword string
	slots   []*slot
	lines   []*form

	name      *slot // a key that the caller chooses, or the name of a value: prop NAME = …
	main      group
	condition group // if WORD "value"
	title     *slot
	verbs     map[string]bool // the words of main that stand for the keyword too
	anyVerb   bool            // so does any word that is no keyword, as no enum lists them
}

// A group is a bare word, one of an enum, and the values that follow it. It may lack either.
type group struct {
	word   *slot
	values []*slot
}

// A slot is a field that a text shows, or a parent's lines that are plain values.
type slot struct {
	name, label  string
	schema, item *catalog.Schema
	list         bool // it only takes a list, so one value stands for a list of one
	required     bool
	isKey        bool
	initial      any      // its default, or nil
	neutral      any      // with no default, a value that does nothing, or nil
	words        []string // the values of its enum that can stand bare
	open         bool     // it has no enum, and any word can stand bare
}

const (
	conditionWord = "if"
	alwaysWord    = "always"
	mostValues    = 3 // past this many, values without their names are hard to tell apart
)

var (
	abbreviations = map[string]string{"property": "prop", "parameter": "param", "attribute": "attr", "variable": "var"}
	titleNames    = []string{"title", "summary", "description", "name"}
	delayNames    = []string{"wait", "delay", "pause"}
	bodyNames     = []string{"body", "text", "content", "message", "comment", "value"}
)

func formOf(c *catalog.Collection) *form {
	f := newForm(c, nil)
	f.keyword = c.Name
	if s := f.slotNamed(c.Title); s != nil && !s.isKey && c.Title != c.Body {
		f.title = s
	}
	return f
}

func newForm(c *catalog.Collection, parent *form) *form {
	f := &form{c: c, parent: parent}
	for _, field := range c.Fields {
		if field.Name != c.Sort && c.LinesIn(field.Name) == nil {
			f.slots = append(f.slots, fieldSlot(c, field))
		}
	}
	for _, update := range c.Updates {
		for name := range update.Sets.All() {
			if f.slotNamed(name) == nil {
				f.slots = append(f.slots, &slot{name: name})
			}
		}
	}
	for _, lines := range c.Lines {
		switch {
		case !writable(lines) && c.FieldNamed(lines.Field) == nil:
		case lines.Item != nil || len(lines.Fields) == 0 && len(lines.Key) == 0:
			f.slots = append(f.slots, &slot{name: lines.Field, item: lines.Item, list: true})
		default:
			// Lines that show nothing could not be told apart.
			if sub := newForm(lines, f); len(sub.slots)+len(sub.lines) > 0 {
				sub.arrange()
				f.lines = append(f.lines, sub)
			}
		}
	}
	// A flat list is easy to miss below a deep one.
	slices.SortStableFunc(f.lines, func(a, b *form) int { return a.depth() - b.depth() })
	f.chooseLabels()
	f.chooseKeywords()
	return f
}

func writable(lines *catalog.Collection) bool {
	return lines.Create != nil || lines.Delete != nil || len(lines.Updates) > 0 || slices.ContainsFunc(lines.Lines, writable)
}

func fieldSlot(c *catalog.Collection, field *catalog.Field) *slot {
	s := &slot{name: field.Name, schema: field.Schema, item: field.Schema.Items(), isKey: c.PartNamed(field.Name) != nil}
	s.list = s.schema.Allows("array") && !slices.ContainsFunc([]string{"string", "number", "boolean"}, s.schema.Allows)
	// A default only counts where leaving the field out of a create gives it.
	if arg := c.Create.Takes(field.Name); arg != nil {
		s.required = arg.Required
		s.initial = defaultOf(arg.Schema)
	}
	for _, v := range s.schema.Enum() {
		if word, _ := v.(string); isWord(word) && word != conditionWord {
			s.words = append(s.words, word)
		}
	}
	return s
}

var statedDefault = regexp.MustCompile(`(?i)\bdefaults?(?: to| is|:) ["'` + "`" + `]?([\w-]+(?:\.\d+)?)["'` + "`" + `]?(?:[.,;)]|$)`)

// defaultOf returns a schema's default. Many servers only state it in prose,
// which is believed when it names a boolean, a number or a value of the enum.
func defaultOf(schema *catalog.Schema) any {
	if v := schema.Default(); v != nil {
		return v
	}
	about := schema.Description()
	if !strings.Contains(about, "efault") {
		return nil
	}
	stated := statedDefault.FindStringSubmatch(about)
	if stated == nil {
		return nil
	}
	v := atom{text: stated[1]}.as(schema)
	if text, ok := v.(string); ok && !slices.Contains(schema.Enum(), any(text)) {
		return nil
	}
	return v
}

func (s *slot) scalar() bool {
	return !s.list && (s.schema.Allows("string") || s.schema.Allows("number"))
}

func (s *slot) about(prefix string) bool { return strings.HasPrefix(value.Fold(s.name), prefix) }

// operand reports whether s is named like value, value2 or conditionValue1.
func (s *slot) operand() bool {
	return s.scalar() && strings.HasSuffix(strings.TrimRightFunc(value.Fold(s.name), unicode.IsDigit), "value")
}

func (s *slot) isWord(text string) bool {
	if s.open {
		return isWord(text) && text != conditionWord
	}
	return slices.Contains(s.words, text)
}

// chooseLabels names the options: isFatal is fatal, unless another field is.
func (f *form) chooseLabels() {
	for _, s := range f.slots {
		s.label = s.name
		if !isWord(s.name) {
			s.label = quote(s.name)
			continue
		}
		rest, cut := strings.CutPrefix(s.name, "is")
		if !cut || !startsAWord(rest) || !s.schema.Is("boolean") {
			continue
		}
		rest = strings.TrimLeft(rest, "_")
		taken := func(other *slot) bool {
			return other != s && (value.Fold(other.name) == value.Fold(rest) || value.Fold(other.name) == value.Fold(s.name))
		}
		if rest != "" && rest[0] < unicode.MaxASCII && !slices.ContainsFunc(f.slots, taken) {
			s.label = strings.ToLower(rest[:1]) + rest[1:]
		}
	}
}

// startsAWord reports whether the rest of a name begins a new word of it, in camel or snake case.
func startsAWord(rest string) bool {
	return strings.IndexFunc(rest, func(r rune) bool { return r == '_' || 'A' <= r && r <= 'Z' }) == 0
}

// chooseKeywords gives each kind of line under f the shortest keyword that is
// its own. A line whose word is named like the line, as an action's action is,
// opens with that word alone wherever no other line could.
func (f *form) chooseKeywords() {
	claims := map[string]int{f.c.Name: 1}
	for _, sub := range f.lines {
		claims[shortName(sub.c.Name)]++
	}
	for _, sub := range f.lines {
		sub.keyword = shortName(sub.c.Name)
		if claims[sub.keyword] > 1 {
			sub.keyword = sub.c.Name
			claims[sub.keyword]++
		}
	}
	var verbal []*form
	for _, sub := range f.lines {
		if word := sub.main.word; word != nil && sub.name == nil && value.Fold(word.name) == lastWord(sub.c.Name) {
			verbal = append(verbal, sub)
			for _, verb := range word.words {
				claims[verb]++
			}
		}
	}
	for _, sub := range verbal {
		// At the margin, or beside other lines, a mistyped keyword would pass for a new line.
		sub.anyVerb = sub.main.word.open && f.parent != nil && len(f.lines) == 1
		if sub.main.word.open {
			continue
		}
		sub.verbs = map[string]bool{}
		for _, verb := range sub.main.word.words {
			sub.verbs[verb] = claims[verb] == 1
		}
	}
}

func lastWord(name string) string { return name[strings.LastIndexByte(name, '_')+1:] }

func shortName(name string) string {
	if short, ok := abbreviations[lastWord(name)]; ok {
		return short
	}
	return lastWord(name)
}

func (f *form) slotNamed(name string) *slot {
	for _, s := range f.slots {
		if s.name == name {
			return s
		}
	}
	return nil
}

// hides reports whether a text leaves v out. A header also says what state its
// object is in, so it shows a default unless that is a boolean.
func (f *form) hides(s *slot, v any) bool {
	_, isBool := v.(bool)
	switch {
	case v == nil || f.parent == nil && s.isKey:
		return true
	case f.parent == nil:
		return s.blank(v) && (isBool || value.Empty(v))
	}
	return !s.required && s.blank(v)
}

// blank reports whether v says no more than its absence would. An empty text
// does, where the schema has null to stand for none.
func (s *slot) blank(v any) bool {
	switch {
	case v == nil:
		return true
	case s.initial != nil:
		return value.Equal(v, s.initial)
	case value.Equal(v, s.neutral):
		return true
	}
	return value.Empty(v) && (s.list || !s.schema.Is("null"))
}

// frozen reports whether no tool changes such an object or line once it exists.
func (f *form) frozen() bool {
	return len(f.c.Updates) == 0 && (f.c.Create == nil || !f.c.Create.Upsert)
}

// appendOnly reports whether no tool gives these lines an order.
func (f *form) appendOnly() bool { return f.c.Sort == "" && f.c.Reorder == nil && f.c.Move == nil }

// keyOf returns what tells a line from its siblings, or "" if it has no key yet.
func (f *form) keyOf(line *value.Object) string {
	var key strings.Builder
	for _, part := range f.c.Key {
		v := line.Get(part.Name)
		if v == nil {
			return ""
		}
		key.WriteString(value.Fingerprint(v) + " ")
	}
	return key.String()
}
