package document

import (
	"slices"
	"strings"
	"unicode"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A Ref names an object by its scope and key parts, as in Folder/DEMO-001. One
// that has only the scope names all that is in it, or an object still to be created.
type Ref struct {
	Collection *catalog.Collection
	ID         *value.Object
}

const (
	newKey   = "new" // in a header, stands for the key that the service will give
	wildcard = "*"
)

// HasKey reports whether the ref names one object.
func (r Ref) HasKey() bool {
	return !slices.ContainsFunc(r.Collection.Key, func(part *catalog.Field) bool { return r.ID.Get(part.Name) == nil })
}

func (r Ref) wellTyped() bool {
	return !slices.ContainsFunc(r.Collection.Parts(), func(part *catalog.Field) bool {
		return r.ID.Has(part.Name) && !part.Schema.Allows(value.Kind(r.ID.Get(part.Name)))
	})
}

// String returns the ref as a header spells it, without its kind.
func (r Ref) String() string {
	parts := r.Collection.Parts()
	if !r.HasKey() {
		parts = r.Collection.Scope
	}
	texts := make([]string, len(parts), len(parts)+1)
	for i, part := range parts {
		texts[i] = spellPart(r.ID.Get(part.Name), part.Schema, r.HasKey() && i == len(parts)-1)
	}
	if !r.HasKey() {
		texts = append(texts, newKey)
	}
	return strings.Join(texts, "/")
}

// spellPart leaves the last part its slashes, since a path is a common key.
func spellPart(v any, schema *catalog.Schema, last bool) string {
	if v == nil {
		return ""
	}
	text := value.Text(v)
	odd := strings.ContainsFunc(text, func(r rune) bool { return !isWordRune(r) && r != '#' && (r != '/' || !last) })
	_, isString := v.(string)
	meansMore := text == "" || text == newKey || strings.HasSuffix(text, "/")
	changesType := isString && (atom{text: text}).as(schema) != v
	if odd || meansMore || changesType {
		return quote(text)
	}
	return text
}

// Objects returns each object that text may name among kinds, for a ref such
// as T-1, Folder/DEMO-001 or "ticket T-1".
func Objects(kinds []*catalog.Collection, text string) []Ref {
	kinds, text = narrow(kinds, text)
	var exact, slashed []Ref
	for _, c := range kinds {
		atoms, _ := splitRef(text, len(c.Parts()))
		if len(atoms) != len(c.Parts()) || len(atoms) > 0 && atoms[len(atoms)-1] == (atom{text: wildcard}) {
			continue
		}
		ref := refOf(c, atoms)
		switch all, _ := splitRef(text, len(atoms)+1); {
		case !ref.HasKey() || !ref.wellTyped():
		case len(all) == len(atoms):
			exact = append(exact, ref)
		default:
			slashed = append(slashed, ref)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return slashed
}

// Scopes returns each scope that text may name among kinds: Folder or Folder/*.
// For * or a kind's name alone, a scope has no part, and stands for them all.
// starred is true if text ends in *, and so names no single object.
func Scopes(kinds []*catalog.Collection, text string) (scopes []Ref, starred bool) {
	kinds, text = narrow(kinds, text)
	starred = text == wildcard || strings.HasSuffix(text, "/"+wildcard)
	if starred {
		text = strings.TrimSuffix(text, wildcard)
	}
	text = strings.TrimSuffix(text, "/")
	for _, c := range kinds {
		if atoms, ok := splitRef(text, len(c.Scope)+1); ok && (text == "" || len(atoms) == len(c.Scope)) {
			scopes = append(scopes, refOf(c, atoms))
		}
	}
	return scopes, starred
}

// narrow takes a kind's name off the front of text, and keeps only that kind.
func narrow(kinds []*catalog.Collection, text string) ([]*catalog.Collection, string) {
	sc := scanner{text: strings.TrimSpace(text)}
	word := sc.word()
	if i := slices.IndexFunc(kinds, func(c *catalog.Collection) bool { return c.Name == word }); i >= 0 && sc.atSpace() {
		return kinds[i : i+1], strings.TrimSpace(sc.rest())
	}
	return kinds, sc.text
}

// splitRef cuts text at slashes into at most limit parts.
func splitRef(text string, limit int) (atoms []atom, ok bool) {
	if text == "" {
		return nil, true
	}
	sc := scanner{text: text}
	for {
		var a atom
		if strings.HasPrefix(sc.rest(), `"`) {
			var problem *value.Problem
			if a, problem = sc.quoted(); problem != nil {
				return nil, false
			}
		} else {
			a.text = strings.TrimFunc(sc.until(func(r rune) bool { return r == '/' && len(atoms) < limit-1 }), unicode.IsSpace)
		}
		atoms = append(atoms, a)
		if sc.rest() == "" {
			return atoms, len(atoms) <= limit
		}
		if len(atoms) >= limit || !sc.skip("/") {
			return nil, false
		}
	}
}

func refOf(c *catalog.Collection, atoms []atom) Ref {
	id, parts := &value.Object{}, c.Parts()
	for i, a := range atoms {
		if a != (atom{}) {
			id.Set(parts[i].Name, a.as(parts[i].Schema))
		}
	}
	return Ref{c, id}
}

// Pattern shows how a kind's refs are made: testFolder/testcase.
func Pattern(c *catalog.Collection) string {
	var names []string
	for _, part := range c.Parts() {
		names = append(names, part.Name)
	}
	return strings.Join(names, "/")
}
