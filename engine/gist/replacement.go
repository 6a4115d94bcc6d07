package gist

import (
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/value"
)

// The names, folded, of the arguments that give a text to replace, and the text to put in its place.
var (
	OldTextNames = strings.Fields("oldtext oldstring oldstr oldcontent search find")
	NewTextNames = strings.Fields("newtext newstring newstr newcontent replacement replace")
)

// A Replacement is a text that a call's arguments exchange for another.
type Replacement struct {
	Name     string // where among the arguments, as in edits 2; "" at their top
	Old, New string
}

// Replacements returns those of a call, and its other arguments.
func Replacements(args *value.Object) (found []Replacement, rest *value.Object) {
	rest = args.Copy()
	if r, ok := takeReplacement(rest); ok {
		found = append(found, r)
	}
	for name, v := range args.All() {
		items, _ := v.([]any)
		allTaken := len(items) > 0
		for i, item := range items {
			edit := value.AsObject(item).Copy()
			r, ok := takeReplacement(edit)
			allTaken = allTaken && ok && edit.Len() == 0 // what stands beside the texts may change their meaning
			if ok {
				r.Name = name + " " + strconv.Itoa(i+1)
				found = append(found, r)
			}
		}
		if allTaken {
			rest.Delete(name)
		}
	}
	return found, rest
}

// takeReplacement removes the two texts from o, if it has both.
func takeReplacement(o *value.Object) (Replacement, bool) {
	from, to := textKey(o, OldTextNames), textKey(o, NewTextNames)
	if from == "" || to == "" {
		return Replacement{}, false
	}
	r := Replacement{Old: o.Str(from), New: o.Str(to)}
	o.Delete(from)
	o.Delete(to)
	return r, true
}

func textKey(o *value.Object, names []string) string {
	for key, v := range o.All() {
		if _, isText := v.(string); isText && slices.Contains(names, value.Fold(key)) {
			return key
		}
	}
	return ""
}
