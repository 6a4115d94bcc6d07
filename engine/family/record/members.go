package record

import (
	"regexp"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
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
			case plan.Untouched(was, now, name):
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
