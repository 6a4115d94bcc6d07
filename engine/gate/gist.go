package gate

import (
	"strings"

	"mcpdelta/engine/gist"
	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// A Direct is a call that no object of its card accounts for.
type Direct struct {
	Connector string        `json:"connector"`
	Tool      string        `json:"tool"`
	Args      *value.Object `json:"args"`
	Touches   []Touch       `json:"touches,omitempty"`
}

// A Touch is what a call is about to do to the objects of one kind.
type Touch struct {
	Kind gist.Kind `json:"kind"`
	// Count is how many, or 0 if that is not known exactly.
	Count int `json:"count"`
	// Sample holds the first few as they are, in Before. It is never empty.
	Sample []Object `json:"sample"`
}

// deeds returns what the call does, if that is known exactly.
func (d Direct) deeds() (deeds []gist.Deed) {
	for _, touch := range d.Touches {
		if touch.Count == 0 {
			return nil
		}
		deeds = append(deeds, touch.Sample[0].Gist().Deed(touch.Kind, touch.Count))
	}
	return deeds
}

// replacementLines returns the texts that the call exchanges, as a diff.
func (d Direct) replacementLines() (lines []string) {
	replacements, rest := gist.Replacements(d.Args)
	for _, r := range replacements {
		lines = append(lines, strings.Join(strings.Fields(d.Connector+"."+d.Tool+" "+gist.Subject(rest)+" "+r.Name), " ")+":")
		for _, line := range textdiff.Lines(strings.Split(r.Old, "\n"), strings.Split(r.New, "\n")) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// Gist returns the object as package gist takes it.
func (o Object) Gist() gist.Object {
	g := gist.Object{Connector: o.Connector, Collection: o.Collection, Family: o.Family, Name: o.Name, Before: o.Before, After: o.After}
	if o.Before == nil && strings.HasPrefix(o.Name, "new "+o.Collection) { // it has no key yet
		g.Name = ""
	}
	return g
}

// Changed returns the objects that the card would change.
func (c *Card) Changed() []gist.Object {
	objects := make([]gist.Object, len(c.Objects))
	for i, o := range c.Objects {
		objects[i] = o.Gist()
	}
	return objects
}

// Gist returns what the card asks for, in brief.
func (c *Card) Gist() *gist.Gist {
	g := &gist.Gist{Deeds: gist.Deeds(c.Changed()), Meant: true}
	// Several calls may touch one object, so their counts do not add up.
	if len(c.Direct) == 1 && c.Direct[0].deeds() != nil {
		g.Deeds = append(g.Deeds, c.Direct[0].deeds()...)
		return g
	}
	for _, d := range c.Direct {
		g.AddCall(d.Tool, gist.Subject(d.Args))
	}
	return g
}
