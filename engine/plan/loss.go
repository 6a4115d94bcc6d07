package plan

import (
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// This file is about what a snapshot cannot bring back: the lists that no tool
// writes, such as attachments, and the secrets that no read shows.

// lostWith names what a copy of a deleted object or line would lack.
func lostWith(c *catalog.Collection, o *value.Object) []string {
	var names []string
	known := changeable(c)
	for name, v := range o.All() {
		list, _ := v.([]any)
		lines := c.LinesIn(name)
		switch {
		case Cut(o.Str(name)) && slices.Contains(known, name):
			names = append(names, name+", which is read cut short")
		case o.Get(CutFlag(name)) == true:
			names = append(names, name+" past the first page")
		case value.AsObject(v).Len() > 0 && !slices.Contains(known, name) && shownAs(known, name) && !shownAs(slices.DeleteFunc(slices.Clone(known), func(f string) bool { return !o.Has(f) }), name):
			names = append(names, name) // it is written in another form, and that could not be told from it
		case len(list) == 0 || slices.Contains(Writable(c), name):
		case !slices.Contains(known, name) && !shownAs(known, name) || lines != nil && lines.Create == nil && c.Create.Takes(name) == nil:
			names = append(names, name)
		case lines == nil:
		case lines.List != nil && lines.List.Paging != nil && lines.List.Paging.Cursor == nil && lines.List.Paging.Page == nil && lines.List.Paging.Offset == nil:
			names = append(names, name+" past those that "+lines.List.Tool+" shows")
		default:
			for _, line := range list {
				names = append(names, lostWith(lines, value.AsObject(line))...)
			}
		}
	}
	return distinct(names)
}

// shownAs reports whether name is how one of the writable fields is read: labels, for labelIds.
func shownAs(writable []string, name string) bool {
	return slices.ContainsFunc(writable, func(other string) bool {
		return strings.HasPrefix(value.Fold(other), strings.TrimSuffix(value.Fold(name), "s"))
	})
}

// noteLosses marks a delete that an undo takes back only in part.
func noteLosses(call *Call, c *catalog.Collection, o *value.Object) {
	for _, arg := range c.Create.Args {
		if arg.Required && arg.From == catalog.FromField && !o.Has(arg.Name) && !arg.Schema.Is("array") && call.Stays == "" {
			call.Stays = c.Create.Tool + " needs " + arg.Name + ", which reads don't give"
		}
	}
	lost := lostWith(c, o)
	for _, arg := range c.Create.Args {
		if arg.From == catalog.FromField {
			for _, name := range unshown(arg.Name, arg.Schema, o) {
				lost = append(lost, name+" if it has one")
			}
		}
	}
	if len(lost) > 0 && call.Stays == "" {
		call.Stays, call.Partly = "a copy of the "+c.Name+" will lack its "+strings.Join(lost, ", "), true
	}
}

// unshown names the secrets at or under a field that o lacks. Many services never read them out.
func unshown(name string, schema *catalog.Schema, o *value.Object) (names []string) {
	if !o.Has(name) && value.SecretName(name) {
		return []string{name}
	}
	if inner := o.Obj(name); inner != nil {
		for _, member := range schema.Props() {
			for _, found := range unshown(member, schema.Prop(member), inner) {
				names = append(names, name+"."+found)
			}
		}
	}
	return names
}

// wouldWipe names the secrets that an update would leave out of an object that it sends whole, because reads do.
func wouldWipe(op *catalog.Op, b binding, current *value.Object) (names []string) {
	for _, arg := range op.Args {
		if _, sent := argument(arg, nil, b); sent && arg.From == catalog.FromField && current.Obj(arg.Name).Len() > 0 {
			unread := unshown(arg.Name, arg.Schema, current)
			names = append(names, slices.DeleteFunc(unshown(arg.Name, arg.Schema, b.fields), func(name string) bool { return !slices.Contains(unread, name) })...)
		}
	}
	return names
}

// countsWork matches the name of a count of things that people add.
var countsWork = regexp.MustCompile(`(?i)comment|attachment|repl(y|ies)|subtask|children`)

// Gained names the lists that no tool writes, and the counts of such, that are longer now than they were.
func Gained(c *catalog.Collection, was, now *value.Object) []string {
	var names []string
	for name, v := range now.All() {
		count, _ := v.(value.Number)
		earlier, _ := was.Get(name).(value.Number)
		counted := count.Float() > earlier.Float() && countsWork.MatchString(name)
		if (counted || len(now.List(name)) > len(was.List(name))) && !slices.Contains(changeable(c), name) && !shownAs(changeable(c), name) {
			names = append(names, name)
		}
	}
	return names
}
