package record

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/prose"
	"mcpdelta/engine/value"
)

// This file finds the fields that a row of prose gives with no label.

// nameUnlabelled gives a row's mark to the one field that has it as a choice, and the lines below it to the long text.
func nameUnlabelled(c *catalog.Collection, o *value.Object) {
	isMark := func(choice any) bool { return value.Fold(value.Text(choice)) == value.Fold(o.Str(prose.Mark)) }
	marked := slices.DeleteFunc(slices.Clone(c.Fields), func(f *catalog.Field) bool { return !slices.ContainsFunc(f.Schema.Enum(), isMark) })
	if len(marked) == 1 && !o.Has(marked[0].Name) {
		o.Set(marked[0].Name, o.Get(prose.Mark))
		o.Delete(prose.Mark)
	}
	long := slices.IndexFunc(c.Fields, func(f *catalog.Field) bool { return isBodyName(f.Name) && !o.Has(f.Name) })
	if long >= 0 && o.Has(prose.Below) {
		o.Set(c.Fields[long].Name, o.Get(prose.Below))
		o.Delete(prose.Below)
	}
	// Project: p-1, for projectId. A name in that place would be no key.
	for _, f := range c.Fields {
		if stem, many := idStem(f.Name); stem != "" && !many && !o.Has(f.Name) && prose.IsKey(o.Str(stem)) {
			o.Set(f.Name, o.Get(stem))
		}
	}
}

// headedField returns the field that a heading or a row gives without a label: the title, or else the one text that a create needs.
func headedField(c *catalog.Collection) *catalog.Field {
	if c.Title != "" || c.Create == nil {
		return c.FieldNamed(c.Title)
	}
	needed := slices.DeleteFunc(slices.Clone(c.Create.Args), func(arg catalog.Arg) bool {
		return arg.From != catalog.FromField || !arg.Required || !arg.Schema.Is("string")
	})
	if len(needed) != 1 {
		return nil
	}
	return c.FieldNamed(needed[0].Name)
}

// tickFlag gives a row's tick box to the flag that says whether it is done.
func tickFlag(c *catalog.Collection, o *value.Object, ticked any) {
	for _, f := range c.Fields {
		if _, labelled := findField(o, f); !labelled && isDoneFlag(f.Name) && f.Schema.Is("boolean") {
			o.Set(f.Name, ticked)
		}
	}
}

// isDoneFlag reports whether a field says that an object is done, which no new one is.
func isDoneFlag(name string) bool {
	return slices.Contains([]string{"done", "completed", "complete", "isdone", "iscompleted"}, value.Fold(name))
}
