package gate

import (
	"fmt"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/gist"
	"mcpdelta/engine/value"
)

// A Direct is a call that no object of its card accounts for.
type Direct struct {
	Connector string        `json:"connector"`
	Tool      string        `json:"tool"`
	Args      *value.Object `json:"args"`
	Touches   []Touch       `json:"touches,omitempty"`
}

// A Touch counts the objects of one kind that a call is about to change, and holds the first few.
type Touch struct {
	Count  int      `json:"count"`
	Sample []Object `json:"sample"` // never empty; each has only a Before
}

// Subject says what the call works on, or is "".
func (d Direct) Subject() string {
	if len(d.Touches) == 0 {
		return gist.Subject(d.Args)
	}
	touch := d.Touches[0]
	first := touch.Sample[0].Gist()
	if touch.Count == 1 {
		return first.Noun() + " " + first.Name
	}
	return fmt.Sprintf("%d %s", touch.Count, catalog.Plural(first.Noun()))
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
	for _, d := range c.Direct {
		g.AddCall(d.Tool, d.Subject())
	}
	return g
}
