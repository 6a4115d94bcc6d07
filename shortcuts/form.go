package shortcuts

import (
	"strings"

	"mcpdelta/engine/value"
)

// ReadForm returns the arguments that a form's texts give, by input. It reads them as
// ReadArgs does, but that a list has one item on each line, and a comma is only a comma.
func (s *Shortcut) ReadForm(texts map[string]string) *value.Object {
	args, properties := &value.Object{}, s.Schema.Obj("properties")
	for name, schema := range properties.All() {
		if text, given := texts[name]; given {
			args.Set(name, byLine.read(value.AsObject(schema), text))
		}
	}
	return args
}

// A separator is what stands between the items of a list that is given as text.
type separator string

const (
	byComma separator = ","
	byLine  separator = "\n"
)

// meansJSON reports whether a text that is no valid list in JSON was meant as one. A line may well begin with a bracket.
func (between separator) meansJSON(text string) bool {
	rest, bracket := strings.CutPrefix(strings.TrimSpace(text), "[")
	goesOnAsJSON := rest == "" || strings.ContainsAny(rest[:1], "\"{[\n")
	return bracket && (between == byComma || goesOnAsJSON)
}
