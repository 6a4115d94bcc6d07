package plan

import (
	"regexp"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// This file is about a field that is a map, such as a record's columns. Some updates
// replace it whole, and some merge what they are given into it. Sending it whole
// is right under both, but cannot remove a member from the second kind, which may
// also refuse a member that it computes. Without a sign of merging, it is sent whole.

var (
	saysMerges   = regexp.MustCompile(`(?i)\bmerg|\bunset\b|\bpartial|\bonly\b.{0,40}\b(changed|provided|specified|given|included)\b`)
	saysReplaces = regexp.MustCompile(`(?i)replac|overwrit|\b(whole|entire|complete|full|all)\b|(\bnot?|n't)\b.{0,20}\b(merg|partial|support)|\bPUT\b`)
)

func merges(tool *catalog.Tool, arg catalog.Arg) bool {
	about := arg.Schema.Description()
	columns := slices.Contains([]string{"fields", "properties"}, arg.Name) && len(arg.Schema.Props()) == 0
	return arg.From == catalog.FromField && (columns || saysMerges.MatchString(about)) && !saysReplaces.MatchString(about+" "+tool.Description)
}

// patched returns fields with only the changes from current in each map that op merges.
func patched(tool *catalog.Tool, op *catalog.Op, fields, current *value.Object) *value.Object {
	for _, arg := range op.Args {
		was, now := current.Obj(arg.Name), fields.Obj(arg.Name)
		if was == nil || now == nil || !merges(tool, arg) {
			continue
		}
		patch := &value.Object{}
		for _, name := range slices.Concat(now.Keys(), was.Keys()) {
			switch {
			case untouched(was, now, name):
			case now.Has(name) || arg.Schema.Prop(name).Allows("null"):
				patch.Set(name, now.Get(name))
			default:
				patch.Set(name, "")
			}
		}
		fields = fields.Copy()
		fields.Set(arg.Name, patch)
	}
	return fields
}

// overlaid is the way back from patched: what current's maps hold once op is given fields.
func overlaid(tool *catalog.Tool, op *catalog.Op, fields, current *value.Object) *value.Object {
	for _, arg := range op.Args {
		if patch := fields.Obj(arg.Name); patch != nil && merges(tool, arg) {
			whole := current.Obj(arg.Name).Copy()
			for name, v := range patch.All() {
				whole.Set(name, v)
			}
			fields = fields.Copy()
			fields.Set(arg.Name, whole)
		}
	}
	return fields
}

// membersOnlyIn names the members that before and result hold a value in, and that other lacks.
func membersOnlyIn(before, result, other any) []string {
	return slices.DeleteFunc(value.AsObject(before).Keys(), func(name string) bool {
		held := value.AsObject(result).Get(name)
		return value.AsObject(other) == nil || value.AsObject(other).Has(name) || value.Empty(held) || held == false
	})
}

// shownMembers names the members of sent, apart from a false that got leaves out.
func shownMembers(sent, got *value.Object) []string {
	return slices.DeleteFunc(sent.Keys(), func(name string) bool { return sent.Get(name) == false && !got.Has(name) })
}

// ownMembers returns got with each member as it was before, where the task did not change
// it and something else did, as a computed column does. It also names those members.
func ownMembers(before, want, got *value.Object) (own *value.Object, besides []string) {
	own = got.Copy()
	for name, old := range before.All() {
		if want != nil && (!want.Has(name) || untouched(before, want, name)) && !value.Empty(got.Get(name)) && !alike(old, got.Get(name)) {
			own.Set(name, old)
			besides = append(besides, name)
		}
	}
	return own, besides
}
