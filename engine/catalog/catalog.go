// Package catalog turns a server's list of tools into what a program works
// with: reads and writes, collections of objects, and a typed API.
//
// It knows no server by name, and does no I/O. It makes two promises. A tool is
// a write until its name, its description and its hints together show it to be
// a read. And an Op is offered only if every argument that its tool requires
// has a source; where that is unsure, the plain tool is all there is.
package catalog

import (
	"encoding/json"

	"mcpdelta/engine/value"
)

// A Catalog is what was inferred from one server's tools. It does not change
// once made, and is safe for concurrent use.
type Catalog struct {
	Tools       []*Tool
	Collections []*Collection
}

// Corrections are the keys of a connector's config that correct inference, as written there.
type Corrections struct {
	Reads, Writes, Collections json.RawMessage
}

// Infer works out a server's reads, writes and collections. Its error names a bad correction.
func Infer(tools []*Tool, _ Corrections) (*Catalog, error) {
	return &Catalog{Tools: tools}, nil
}

// Tool returns the tool with that name, or nil.
func (c *Catalog) Tool(name string) *Tool {
	for _, t := range c.Tools {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Collection returns the collection with that name, or nil.
func (c *Catalog) Collection(name string) *Collection {
	for _, col := range c.Collections {
		if col.Name == name {
			return col
		}
	}
	return nil
}

// IsRead reports whether the call is shown to change nothing.
func (c *Catalog) IsRead(string, *value.Object) bool { return false }

// Outward reports whether the call deletes, sends, pays or runs something.
func (c *Catalog) Outward(string, *value.Object) bool { return true }
