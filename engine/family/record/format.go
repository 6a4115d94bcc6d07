package record

import (
	"encoding/json"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file is about a body that a service gives and takes in several formats, of
// which only the stored one holds everything. The get asks for that one (see
// catalog.StoredForm), so a body that comes from a read must go back in it.

// withFormat names the stored format in a call that sends a body which was read. It returns a fault if an edit has spoilt that.
func (p *drafter) withFormat(c *catalog.Collection, op *catalog.Op, b binding) (binding, string) {
	at := slices.IndexFunc(op.Args, func(arg catalog.Arg) bool {
		return arg.From == catalog.FromField && catalog.StoredForm(arg.Name, arg.Schema) != nil
	})
	if at < 0 || c.Get == nil || !catalog.ChoosesForm(p.tools.Tool(c.Get.Tool)) {
		return b, ""
	}
	format := op.Args[at]
	stored := catalog.StoredForm(format.Name, format.Schema)
	for _, arg := range op.Args {
		if arg.From != catalog.FromField || !isBodyName(arg.Name) {
			continue
		}
		v, sent := argument(arg, nil, b)
		text, was := value.Text(v), p.Current.Str(arg.Name)
		wasRead := p.Revert || was != "" && plan.BuiltOn(text, was)
		switch {
		case !sent:
		case wasRead && isJSON(was) && !isJSON(text) && !p.Revert:
			return b, plan.Quoted(arg.Name) + " is held as " + value.Text(stored) + ", which is JSON, and the edit is not"
		case wasRead, looksStored(text, stored) && !slices.Contains(b.send, format.Name):
			return b.with(format.Name, stored), ""
		}
	}
	return b, ""
}

func isJSON(text string) bool { return strings.HasPrefix(text, "{") && json.Valid([]byte(text)) }

// looksStored reports whether a new body is in the stored format, as a copy of another object's is.
func looksStored(text string, stored any) bool {
	if markupWords.MatchString(value.Text(stored)) || stored == "storage" {
		return strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">")
	}
	return isJSON(text)
}

// dropConverted takes from a write's answer the body, which is not in the format that the get asks for.
func (k *kind) dropConverted(c *catalog.Collection, echo *value.Object) {
	if c.Get == nil || !catalog.ChoosesForm(k.Catalog.Tool(c.Get.Tool)) {
		return
	}
	for _, name := range echo.Keys() {
		if isBodyName(name) {
			echo.Delete(name)
		}
	}
}
