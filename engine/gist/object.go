package gist

import (
	"cmp"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// An Object is one object before and after a change, as people are shown it.
type Object struct {
	Connector, Collection, Family string
	// Name is "" for one that has no key yet. From is the name that it had, if it moved.
	Name, From    string
	Before, After *value.Object // nil where it does not exist
}

// A Kind is a way to change an object.
type Kind string

// The kinds.
const (
	Deleted Kind = "deleted"
	Created Kind = "created"
	Moved   Kind = "moved"
	Changed Kind = "changed"
)

var gravity = []Kind{Deleted, Created, Moved, Changed}

// Kind says what becomes of the object.
func (o Object) Kind() Kind {
	switch {
	case o.From != "":
		return Moved
	case o.Before == nil:
		return Created
	case o.After == nil:
		return Deleted
	}
	return Changed
}

// A path on disk says in its state whether it is a file or a folder, and has a digest that only repeats its content.
const (
	diskCollection = "local_file"
	diskType       = "type"
	diskDigest     = "sha256"
)

// A git repository has what is checked out, and refs, whose names say what they are.
const (
	headCollection = "local_head"
	refCollection  = "local_ref"
)

var refNouns = map[string]string{"/refs/heads/": "branch", "/refs/tags/": "tag", "/refs/stash": "stash"}

// ref returns what kind of ref the object is and its own name, or "" and its whole name.
func (o Object) ref() (noun, name string) {
	for place, noun := range refNouns {
		if _, name, found := strings.Cut(o.Name, place); found && o.Collection == refCollection {
			return noun, cmp.Or(name, "list")
		}
	}
	return "", o.Name
}

// IsRow reports whether the object is a row of a database's table.
func (o Object) IsRow() bool { return o.Family == "sql" }

// Noun is what people call one such object: ticket, folder, row.
func (o Object) Noun() string {
	switch ref, _ := o.ref(); {
	case ref != "":
		return ref
	case o.Collection == headCollection:
		return "checkout"
	case o.Collection == diskCollection:
		return cmp.Or(o.After.Str(diskType), o.Before.Str(diskType), "file")
	case o.IsRow():
		return "row"
	}
	return strings.ReplaceAll(o.Collection, "_", " ")
}

// Table returns the table that the object is a row of, or "".
func (o Object) Table() string {
	if !o.IsRow() {
		return ""
	}
	return o.Collection
}

// Title returns what people call the object, if that is not its name.
func (o Object) Title() string {
	for _, key := range []string{"title", "name", "subject", "summary"} {
		for _, state := range []*value.Object{o.After, o.Before} {
			if title := state.Str(key); title != "" && !strings.Contains(o.Name, title) {
				return brief(title)
			}
		}
	}
	return ""
}

// Fields returns the fields of either state that mean something to a person, in order.
func (o Object) Fields() []string {
	names := slices.Concat(o.Before.Keys(), slices.DeleteFunc(o.After.Keys(), o.Before.Has))
	if o.Collection != diskCollection {
		return names
	}
	retyped := o.Kind() == Changed && o.Differs(diskType)
	return slices.DeleteFunc(names, func(name string) bool { return name == diskDigest || name == diskType && !retyped })
}

// Differs reports whether a field is not the same in both states.
func (o Object) Differs(name string) bool {
	return o.Before.Has(name) != o.After.Has(name) || !value.Equal(o.Before.Get(name), o.After.Get(name))
}

// ChangedFields returns the fields that differ in any of the objects.
func ChangedFields(objects []Object) (names []string) {
	for _, o := range objects {
		for _, name := range o.Fields() {
			if !slices.Contains(names, name) && o.Differs(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// JoinMoves returns the objects with each that went from one name to another, and all under it, as one
// that moved, in place of one deleted and one created. moves holds pairs of names, in the order that they were made.
func JoinMoves(objects []Object, moves [][2]string) []Object {
	if len(moves) == 0 {
		return objects
	}
	objects = slices.Clone(objects)
	place := func(o Object, name string) string { return o.Connector + "\x00" + o.Collection + "\x00" + name }
	created := map[string]*Object{}
	for i, o := range objects {
		if o.Kind() == Created {
			created[place(o, o.Name)] = &objects[i]
		}
	}
	for i, o := range objects {
		arrived := created[place(o, movedName(o.Name, moves))]
		if o.Kind() == Deleted && arrived != nil {
			arrived.From, arrived.Before = o.Name, o.Before
			objects[i].Before = nil
		}
	}
	return slices.DeleteFunc(objects, func(o Object) bool { return o.Before == nil && o.After == nil })
}

func movedName(name string, moves [][2]string) string {
	for _, move := range moves {
		if rest, ok := strings.CutPrefix(name, move[0]); ok && (rest == "" || rest[0] == '/') {
			name = move[1] + rest
		}
	}
	return name
}
