package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// Corrections are the keys of a connector's config that correct inference, as
// written there, in the form of a Report.
type Corrections struct {
	Reads, Writes, Collections json.RawMessage
}

// correctEffects applies reads and writes. What names an action outranks what names its whole tool.
func (c *Catalog) correctEffects(fix Corrections) error {
	said := map[string]bool{}
	for _, list := range []struct {
		key string
		raw json.RawMessage
	}{{"reads", fix.Reads}, {"writes", fix.Writes}} {
		var refs []string
		if len(list.raw) > 0 && json.Unmarshal(list.raw, &refs) != nil {
			return fmt.Errorf(`%s: expected a list of tool names, such as ["get_ticket"]`, list.key)
		}
		for _, ref := range refs {
			if _, err := c.usesNamed(ref); err != nil {
				return fmt.Errorf("%s: %w", list.key, err)
			}
			if said[ref] && list.key == "writes" {
				return fmt.Errorf("%s is under both reads and writes: keep one", ref)
			}
			said[ref] = list.key == "reads"
		}
	}
	for _, uses := range c.uses {
		for _, u := range uses {
			read, ok := said[u.ref()]
			if !ok {
				read, ok = said[u.tool.Name]
			}
			u.corrected, u.vouched = ok && read != u.read, read
			if ok && (read != u.read || read && u.writesWith != nil) {
				u.read, u.writesWith, u.why = read, nil, "the config says so"
			}
		}
	}
	return nil
}

// usesNamed returns the uses of "tool", or the one of "tool#action".
func (c *Catalog) usesNamed(ref string) ([]*use, error) {
	if uses := c.uses[ref]; uses != nil {
		return uses, nil
	}
	tool, _, _ := strings.Cut(ref, "#")
	var refs []string
	for _, u := range c.uses[tool] {
		if u.ref() == ref {
			return []*use{u}, nil
		}
		refs = append(refs, u.ref())
	}
	if refs != nil {
		return nil, fmt.Errorf("no action %q → there is %s", ref, strings.Join(refs, ", "))
	}
	return nil, fmt.Errorf("no tool %q%s", ref, didYouMean(tool, slices.Sorted(maps.Keys(c.uses))))
}

func didYouMean(name string, known []string) string {
	if near, ok := suggest(name, known); ok {
		return " → did you mean " + near + "?"
	}
	return ""
}

// The keys under which a Report names the tools of a collection, and of lines.
var (
	collectionRoles = map[string]role{"list": listRole, "get": getRole, "create": createRole, "update": updateRole, "delete": deleteRole}
	lineRoles       = map[string]role{"list": listRole, "add": createRole, "update": updateRole, "remove": deleteRole}
)

// correctDrafts lays the config's collections over the inferred ones. A key that
// is left out keeps what was inferred, and null takes a tool away.
func (c *Catalog) correctDrafts(drafts []*draft, raw json.RawMessage) ([]*draft, error) {
	parsed, err := value.Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("collections: %w", err)
	}
	root := &draft{lines: drafts}
	if err := c.correctAll(root, parsed, c.Collections, true); err != nil {
		return nil, fmt.Errorf("collections: %w", err)
	}
	return root.lines, nil
}

func (c *Catalog) correctAll(parent *draft, entries any, inferred []*Collection, top bool) error {
	list, ok := entries.([]any)
	if !ok && entries != nil {
		return fmt.Errorf("expected a list, as inspect --json prints, not %s", value.Shorten(value.Literal(entries), 40))
	}
	for _, item := range list {
		entry, _ := item.(*value.Object)
		given := entry.Str("name")
		if !value.Identifier(given) || top && c.Tool(given) != nil {
			return fmt.Errorf(`each entry needs a "name" that is an identifier, and no tool's: %s`, value.Shorten(value.Literal(item), 60))
		}
		name := given
		known := find(inferred, func(col *Collection) bool { return top && col.Name == given || col.Field == given })
		if known != nil {
			name = known.Name
		} else if known = (&Collection{}); !top {
			name = singular(given)
		}
		d := find(parent.lines, func(d *draft) bool { return d.name == name })
		if d == nil && entry.Len() == 1 {
			return fmt.Errorf("%s is not inferred, and names no tool%s", given, didYouMean(given, namesOfDrafts(parent.lines)))
		}
		if d == nil {
			d = &draft{name: name, noun: nounOf(split(name))}
			parent.lines = append(parent.lines, d)
		}
		if err := c.correctOne(d, entry, known, top); err != nil {
			return fmt.Errorf("%s: %w", given, err)
		}
	}
	return nil
}

func (c *Catalog) correctOne(d *draft, entry *value.Object, known *Collection, top bool) error {
	roles, report := lineRoles, known.report(top)
	if top {
		roles = collectionRoles
	}
	for key, v := range entry.All() {
		var err error
		switch r := roles[key]; {
		case key == "name" || report.Has(key) && known.Name != "" && value.Equal(v, report.Get(key)):
		case r != noRole:
			err = c.correctRole(d, r, v)
		case key == "key":
			d.key, err = namesIn(v)
		case key == "scope" && top:
			d.scope, err = namesIn(v)
		case key == "lines":
			err = c.correctAll(d, v, known.Lines, false)
		default:
			return fmt.Errorf("unknown key %q%s", key, didYouMean(key, append(slices.Sorted(maps.Keys(roles)), "key", "scope", "lines")))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	if top && d.key != nil && len(d.key) == 0 {
		return errors.New(`key: a collection needs one, such as ["id"]`)
	}
	for _, name := range d.scope {
		if !slices.ContainsFunc(d.uses, func(u *use) bool { return u.param(name) != nil }) {
			return fmt.Errorf("none of its tools takes %s", name)
		}
	}
	return nil
}

func namesOfDrafts(drafts []*draft) []string {
	names := make([]string, len(drafts))
	for i, d := range drafts {
		names[i] = d.name
	}
	return names
}

func namesIn(v any) ([]string, error) {
	names := []string{}
	if err := json.Unmarshal(value.Marshal(v), &names); err != nil || slices.Contains(names, "") {
		return nil, fmt.Errorf(`expected a list of argument names, such as ["id"], not %s`, value.Shorten(value.Literal(v), 40))
	}
	return names, nil
}

func (c *Catalog) correctRole(d *draft, r role, v any) error {
	if d.withheld == nil {
		d.withheld = map[role]bool{}
	}
	if d.withheld[r] = true; v == nil {
		return nil
	}
	ref, ok := v.(string)
	if !ok {
		return fmt.Errorf("expected a tool's name or null, not %s", value.Shorten(value.Literal(v), 40))
	}
	uses, err := c.usesNamed(ref)
	switch {
	case err != nil:
		return err
	case len(uses) > 1:
		return fmt.Errorf("%s has several actions → name one, such as %s", ref, uses[0].ref())
	case !uses[0].read && (r == listRole || r == getRole):
		return fmt.Errorf(`%s is taken for a write → if it only reads, list it under "reads"`, ref)
	case uses[0].read && r != listRole && r != getRole:
		return fmt.Errorf(`%s is taken for a read → list it under "writes"`, ref)
	}
	// A copy, because the same use may serve in another role, here or elsewhere.
	u := *uses[0]
	u.noun, u.params, u.batch = d.noun, nil, nil
	u.readParams()
	d.borrow(&u, r)
	d.insisted = append(d.insisted, &u)
	return nil
}

// checkInsisted returns an error for a tool that the config names and that could not be bound.
func checkInsisted(drafts []*draft, built []*Collection, refused map[*use]error) error {
	for _, d := range drafts {
		col := find(built, func(col *Collection) bool { return col.Name == d.name })
		for _, u := range d.insisted {
			if err := refused[u]; err != nil {
				return fmt.Errorf("%s: %s cannot be used: %w", d.name, u.ref(), err)
			}
			if col == nil {
				return fmt.Errorf("%s: it cannot be offered: a collection needs a list or a get, and lines need a tool that writes and a parent with a key", d.name)
			}
		}
		if col == nil {
			col = &Collection{}
		}
		if err := checkInsisted(d.lines, col.Lines, refused); err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
	}
	return nil
}
