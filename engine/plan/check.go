package plan

import (
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A checker reports what a program wrote that no tool could take: unknown and
// read-only fields, and lines of the wrong shape.
type checker struct {
	problems []value.Problem
}

func (k *checker) report(where, what, fix string) {
	k.problems = append(k.problems, value.Problem{Where: where, What: what, Fix: fix})
}

// Quoted returns a name as a problem spells it.
func Quoted(name string) string { return "« " + name + " »" }

// One puts the article before a noun.
func One(noun string) string {
	if strings.ContainsAny(noun[:1], "aeio") {
		return "an " + noun
	}
	return "a " + noun
}

// Changeable returns the names of the fields and lines of c that a program may change.
func Changeable(c *catalog.Collection) []string {
	names := Writable(c)
	for _, lines := range LinesOf(c) {
		names = append(names, lines.Field)
	}
	return names
}

func suggest(name string, known []string, otherwise string) string {
	if near, ok := value.Nearest(name, known); ok {
		return "did you mean " + near + "?"
	}
	if len(known) == 0 {
		return "no tool is known to change it; if one does, call that tool as it is"
	}
	return otherwise + strings.Join(known, ", ")
}

// edited checks the changes to an object that exists.
func (k *checker) edited(where string, c *catalog.Collection, base, edited *value.Object) {
	known := Changeable(c)
	for name, v := range edited.All() {
		switch text, _ := v.(string); {
		case slices.Contains(known, name) && !base.Has(name) && strings.HasPrefix(text, "undefined"):
			k.report(where, Quoted(name)+" was not in what was read, so it would be set to "+Short(v), "assign it, with no +=; if that text is meant, call the tool as it is")
		case slices.Contains(known, name) || Untouched(base, edited, name):
		case c.PartNamed(name) != nil:
			k.report(where, Quoted(name)+" identifies the "+c.Name+", and can't be changed to "+Short(v), "")
		case base.Has(name) && slices.Contains(known, value.Text(v)):
			k.report(where, Quoted(name)+" is read-only", "set "+value.Text(v)+" = true instead")
		case base.Has(name):
			k.report(where, Quoted(name)+" is read-only", readOnlyFix(name, known))
		default:
			k.report(where, "no field "+Quoted(name), suggest(name, known, "what can be changed: "))
		}
	}
	for _, lines := range LinesOf(c) {
		if !Untouched(base, edited, lines.Field) {
			k.lines(where, lines, base.List(lines.Field), edited)
		}
	}
}

// readOnlyFix points from a field as it is read, state, to the way it is written, stateId.
func readOnlyFix(name string, known []string) string {
	for _, other := range known {
		if ShownAs([]string{other}, name) {
			return "set " + other + " instead"
		}
	}
	return suggest("", known, "what can be changed: ")
}

// created checks a new object or line. A line that still has the key that the
// service gave it is a copy of one that was read, and what is read-only in it is dropped.
func (k *checker) created(where string, c *catalog.Collection, fields *value.Object) {
	known := Changeable(c)
	copied := c.Field != "" && (len(c.Key) == 0 && fields.Has("id") || KeyOf(c, fields) != nil && !ChoosesKey(c, c.Key[0].Name))
	for name := range fields.All() {
		if !copied && !slices.Contains(known, name) && c.PartNamed(name) == nil {
			k.report(where, Quoted(name)+" is not a field of a new "+c.Name, suggest(name, known, "it takes "))
		}
	}
	for _, lines := range LinesOf(c) {
		k.lines(where, lines, nil, fields)
	}
}

func (k *checker) lines(where string, c *catalog.Collection, base []any, parent *value.Object) {
	edited, isList := parent.Get(c.Field).([]any)
	if !isList && parent.Has(c.Field) {
		k.report(where, Quoted(c.Field)+" is a list, not "+Short(parent.Get(c.Field)), "push or splice its lines")
	}
	kept := Pair(c, base, edited, "", value.Equal)
	for j, i := range Invert(kept, len(edited)) {
		line := value.AsObject(edited[j])
		switch {
		case c.Item != nil: // checked against the tool that adds it
		case line == nil:
			k.report(where, One(c.Name)+" is an object, not "+Short(edited[j]), "write { "+strings.Join(Writable(c), ", ")+" }")
		case i < 0 && len(c.Key) == 0 && slices.Contains(kept, -1):
			// With no key to go by, an edited line shows as a new one that has what is read-only in the old.
			old := value.AsObject(base[slices.Index(kept, -1)])
			k.created(where+" new "+c.Name, c, Pick(line, slices.DeleteFunc(line.Keys(), old.Has)))
		case i < 0:
			k.created(where+" new "+c.Name, c, line)
		default:
			k.edited(LineName(where, c, line, i), c, value.AsObject(base[i]), line)
		}
	}
}

// LineName names a line by its key, or else by its place.
func LineName(where string, c *catalog.Collection, line *value.Object, index int) string {
	if key := KeyOf(c, line); key != nil {
		return where + " " + c.Name + " " + resource.JoinParts(key, "/")
	}
	return where + " " + c.Field + "[" + string(value.Int(index)) + "]"
}
