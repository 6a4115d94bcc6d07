package record

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/prose"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file reads objects out of answers that were written for people. A choice or a
// number that fits its schema proves itself. A free text has a gap until a write of one
// has read back the same, with every other line where it was.

const (
	// fromProse is a hidden member of an object so read. withGaps takes it off.
	fromProse = firstPage + "\x00prose"
	// unprovenProse is the evidence of those gaps.
	unprovenProse = "it is read out of prose"
)

// provenFact names what a read back proves: that a line with that label is the service's own, and not part of a text.
func provenFact(c *catalog.Collection, label string) string {
	return "prose of " + c.Name + " has " + label
}

// oneInProse is oneIn for a text. id is the object that was asked for.
func oneInProse(c *catalog.Collection, id *value.Object, answer any) *value.Object {
	text, isText := answer.(string)
	if !isText || isShort(text) && saysMissing(text) {
		return nil
	}
	if raw := oneIn(c, prose.JSON(text)); raw != nil {
		return raw
	}
	if bodyField(c) != nil && strings.HasPrefix(text, "---\n") {
		return nil // its labels are a document's own front matter
	}
	raw := described(c, text)
	isOther := hasKey(c, raw) && raw.Has(c.Key[0].Name) && !strings.Contains(text, lastPart(c, id))
	if isOther || likeness(c, raw) < 2 || raw.Has("error") || !slices.ContainsFunc(c.Fields, func(f *catalog.Field) bool { _, ok := findField(raw, f); return ok }) {
		return nil
	}
	return raw
}

// captioned matches a line that gives a kind, a key and a title: Task T-1 - Fix it.
var captioned = regexp.MustCompile(`(?m)^[^\pL\pN\n]*(\pL+) #?([\w.-]*\d[\w.-]*)(?: [-–—]|:) (.+?)\r?$`)

// announced matches a first line that names an object in a sentence: Retrieved task "Design" with ID: 7.
var announced = regexp.MustCompile(`^[^\n"]*?(\pL+) "([^\n]+)" \(?(?:with )?(?i:id):? ([\w-]+)\)?[.:!]?(?m:$)`)

// described returns the one object that a text describes, or nil.
func described(c *catalog.Collection, text string) *value.Object {
	caption := captioned.FindStringSubmatch(text)
	if caption != nil && isNoun(c, caption[1]) {
		text = strings.Replace(text, caption[0], "id: "+caption[2]+"\n"+prose.Heading+": "+caption[3], 1)
	}
	if said := announced.FindStringSubmatch(text); said != nil && isNoun(c, said[1]) {
		text = "id: " + said[3] + "\n" + prose.Heading + ": " + said[2] + text[len(said[0]):]
	}
	o := prose.One(text)
	for _, f := range c.Fields {
		_, labelled := findField(o, f)
		if labelled || f.Name != "content" && f.Name != "body" {
			continue
		}
		if head, body, ok := prose.Body(text); ok {
			o = prose.One(head).Copy()
			o.Set(f.Name, body)
		}
	}
	return typed(c, o)
}

// listInProse is listIn for a text.
func listInProse(c *catalog.Collection, answer any) (items []any, ok bool) {
	text, isText := answer.(string)
	if !isText {
		return nil, false
	}
	if items, ok = listIn(c, prose.JSON(text)); ok {
		return items, true
	}
	objects, ok := prose.Many(text)
	for _, o := range objects {
		raw := typed(c, o)
		if c.Item != nil || len(c.Key) > 0 && !hasKey(c, raw) {
			return nil, false
		}
		items = append(items, raw)
	}
	return items, ok
}

var (
	// noneWords stand where a value is missing.
	noneWords = regexp.MustCompile(`(?i)^[(_*]*(none|n/a|-|—|not set|null|undefined|empty|no \w+( (provided|set|defined))?)\.?[)_*]*$`)
	yesWords  = []string{"true", "yes", "y", "on", "1"}
	noWords   = []string{"false", "no", "n", "off", "0"}
)

// typed returns an object that was read out of prose with each field's text as its schema takes it.
func typed(c *catalog.Collection, o *value.Object) *value.Object {
	if o == nil {
		return nil
	}
	for _, name := range o.Keys() { // Task ID, Task title
		own, ok := strings.CutPrefix(name, strings.ToLower(c.Name)+"_")
		if ok && !o.Has(own) {
			o.Set(own, o.Get(name))
		}
	}
	if f := headedField(c); f != nil && (o.Str(prose.Heading) != "" || !o.Has(prose.Mark)) {
		nameByHeading(c, f, o)
	}
	nameUnlabelled(c, o)
	if ticked, ok := o.Lookup(prose.Checked); ok {
		tickFlag(c, o, ticked)
	}
	for _, f := range c.Fields {
		if v, ok := findField(o, f); ok && value.Kind(v) == "string" {
			o.Set(f.Name, fromText(f.Schema, v.(string)))
		}
	}
	for _, lines := range c.Lines {
		if v, ok := member(o, lines.Field); ok && lines.Item != nil && value.Kind(v) == "string" {
			o.Set(lines.Field, itemsOf(lines.Item, v.(string)))
		}
	}
	o.Set(fromProse, true)
	return o
}

// bodyField returns the field that a get may answer with, and with nothing else, or nil.
func bodyField(c *catalog.Collection) *catalog.Field {
	at := slices.IndexFunc(c.Fields, func(f *catalog.Field) bool {
		return slices.Contains([]string{"content", "contents", "body", "text", "markdown"}, value.Fold(f.Name)) && f.Schema.Is("string")
	})
	if at < 0 {
		return nil
	}
	return c.Fields[at]
}

// telltaleKey is the length from which a key does not stand in a text by chance.
const telltaleKey = 6

// asBody returns the object of a get whose answer is its body alone, or nil. listed is what the list shows of it, if anything.
func asBody(c *catalog.Collection, id *value.Object, listed *resource.Object, answer any) *value.Object {
	text, isText := answer.(string)
	body := bodyField(c)
	if !isText || body == nil {
		return nil
	}
	// Without the list's word that it exists, a line that names its key is likelier to be a failure.
	if listed == nil && isShort(text) && strings.Contains(text, lastPart(c, id)) {
		return nil
	}
	if key := lastPart(c, id); len(key) >= telltaleKey && !plan.ChoosesKey(c, c.Key[0].Name) && strings.Contains(text, key) {
		return nil // only the service's own words would know that key
	}
	o := &value.Object{}
	if listed != nil {
		o = listed.Value.Copy()
	}
	o.Set(body.Name, text)
	o.Set(fromProse, true)
	return o
}

// unshownInProse names what the copy of an object that was read out of prose may lack.
func (p *drafter) unshownInProse(c *catalog.Collection, o *value.Object) (lost []string) {
	if !p.knows(provenFact(c, fromProse)) {
		return nil
	}
	for _, name := range plan.Writable(c) {
		if !o.Has(name) && !p.knows(provenFact(c, name)) {
			lost = append(lost, name+" if it has one")
		}
	}
	if slices.ContainsFunc(p.Reads[0].Gaps, func(gap resource.Gap) bool { return gap.Evidence == unprovenProse }) {
		lost = append(lost, "exact texts if its reads alter them")
	}
	return lost
}

// nameByHeading takes an object's title from its heading, or from a line that its noun labels.
func nameByHeading(c *catalog.Collection, title *catalog.Field, o *value.Object) {
	if _, has := findField(o, title); has {
		return
	}
	for _, name := range o.Keys() {
		if name == prose.Heading || isNoun(c, name) {
			o.Set(title.Name, o.Get(name))
			return
		}
	}
}

func fromText(schema *catalog.Schema, text string) any {
	word := value.Fold(text)
	for _, choice := range schema.Enum() {
		if value.Fold(value.Text(choice)) == word {
			return choice
		}
	}
	switch {
	case schema.Is("array"):
		return itemsOf(schema.Items(), text)
	case noneWords.MatchString(text):
		return nil
	case schema.Is("boolean") && (slices.Contains(yesWords, word) || slices.Contains(noWords, word)):
		return slices.Contains(yesWords, word)
	case schema.Is("object") && prose.JSON(text) != nil:
		return prose.JSON(text)
	}
	return catalog.Coerce(schema, text)
}

// itemsOf splits a list that is given as bullets, or with commas.
func itemsOf(schema *catalog.Schema, text string) []any {
	if list, ok := prose.JSON(text).([]any); ok {
		return list
	}
	items := []any{}
	for _, item := range prose.Items(text) {
		if !noneWords.MatchString(item) {
			items = append(items, catalog.Coerce(schema, item))
		}
	}
	return items
}

// proseGaps takes the mark off an object that was read out of prose, and returns the gaps in its texts.
func (r reader) proseGaps(c *catalog.Collection, o *value.Object) (gaps resource.Gaps) {
	for _, lines := range c.Lines {
		for i, line := range o.List(lines.Field) {
			for _, gap := range r.proseGaps(lines, value.AsObject(line)) {
				gap.Path = slices.Concat([]string{lines.Field, strconv.Itoa(i)}, gap.Path)
				gaps = append(gaps, gap)
			}
		}
	}
	if !o.Has(fromProse) {
		return gaps
	}
	o.Delete(fromProse)
	r.Memory.Learn(provenFact(c, fromProse))
	names := o.Keys()
	for i, name := range names {
		f := c.FieldNamed(name)
		if f == nil || c.PartNamed(name) != nil || provesItself(f.Schema, o.Get(name)) {
			continue
		}
		// A label that no read back has shown may be a line of the text above it.
		next := names[min(i+1, len(names)-1)]
		runsOn := c.FieldNamed(next) == nil && !r.Memory.Knows(provenFact(c, next))
		if runsOn || !r.Memory.Knows(provenFact(c, "")) {
			gaps = append(gaps, resource.Gap{Path: []string{name}, Kind: resource.Suspect, Evidence: unprovenProse})
		}
	}
	return gaps
}

func provesItself(schema *catalog.Schema, v any) bool {
	isFree := value.Kind(v) == "string" && schema.Enum() == nil || value.Kind(v) == "array"
	return value.Empty(v) || !isFree && len(schema.Check(v, "")) == 0
}

// proveProse lifts those gaps from two states, if the later shows each text as it was written, and has every label of the earlier.
func (k *kind) proveProse(written *value.Object, before, now *resource.State) {
	isProse := func(gap resource.Gap) bool { return gap.Evidence == unprovenProse }
	if written == nil || !slices.ContainsFunc(slices.Concat(before.Gaps, now.Gaps), isProse) {
		return
	}
	texts := 0
	for _, name := range plan.Differences(k.c, before.Value, written) {
		if !value.Equal(written.Get(name), now.Value.Get(name)) && now.Value.Has(name) {
			return
		}
		if f := k.c.FieldNamed(name); f != nil && !provesItself(f.Schema, now.Value.Get(name)) {
			texts++
		}
	}
	lost := func(name string) bool { return !now.Value.Has(name) && k.c.FieldNamed(name) == nil }
	if texts == 0 || slices.ContainsFunc(before.Value.Keys(), lost) {
		return
	}
	k.Memory.Learn(provenFact(k.c, ""))
	for _, name := range now.Value.Keys() {
		k.Memory.Learn(provenFact(k.c, name))
	}
	before.Gaps, now.Gaps = slices.DeleteFunc(slices.Clone(before.Gaps), isProse), slices.DeleteFunc(slices.Clone(now.Gaps), isProse)
}
