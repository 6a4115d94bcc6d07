package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A Write is a tool that writes, or one such action of a tool. It makes up calls, for the planner to grade.
type Write struct {
	Tool string
	Name string // as inspect and the config write it: tool#action
	// Optional names the arguments that a call may leave out.
	Optional []string

	use *use
}

// Writes returns the server's writes, in its order.
func (c *Catalog) Writes() (all []Write) {
	for _, t := range c.Tools {
		for _, u := range c.uses[t.Name] {
			if u.read {
				continue
			}
			w := Write{Tool: t.Name, Name: u.ref(), use: u}
			for _, p := range u.params {
				if !p.required && p != u.kind {
					w.Optional = append(w.Optional, strings.Join(p.path, "."))
				}
			}
			all = append(all, w)
		}
	}
	return all
}

// Call returns made-up arguments: the required ones, and those named of Optional.
func (w Write) Call(optional ...string) *value.Object {
	u, args, item := w.use, &value.Object{}, &value.Object{}
	if u.action != "" {
		args.Set(u.picker, u.action)
	}
	for _, p := range u.params {
		switch {
		case !p.required && !slices.Contains(optional, strings.Join(p.path, ".")):
		case p.inItem:
			item.SetAt(p.path, p.schema.specimen(p.name, maxWrappers))
		default:
			args.SetAt(p.path, p.schema.specimen(p.name, maxWrappers))
		}
	}
	if u.kind != nil {
		args.SetAt(u.kind.path, u.kindValue)
	}
	if u.batch != nil {
		args.SetAt(u.batch.path, []any{item})
	}
	return args
}

// specimen makes up a value, going at most depth levels down. A text is the name that it is given under.
func (s *Schema) specimen(name string, depth int) any {
	switch choices := s.Enum(); {
	case len(choices) > 0:
		return choices[0]
	case s.Is("boolean"):
		return true
	case s.Is("number"):
		return value.Int(1)
	case depth > 0 && s.Is("array"):
		return []any{s.Items().specimen(name, depth-1)}
	case depth > 0 && s.Is("object"):
		o := &value.Object{}
		for _, member := range s.Props() {
			if s.Requires(member) || len(s.Required()) == 0 {
				o.Set(member, s.Prop(member).specimen(member, depth-1))
			}
		}
		return o
	}
	return name
}
