package catalog

import (
	"slices"

	"mcpdelta/engine/value"
)

// addTransition makes status a field where a workflow sets it: one tool lists
// the transitions that an object offers now, and another takes the id of one.
func (c *Catalog) addTransition(of *Collection, workflow []*Tool) {
	if of.Get == nil || of.Get.Batch != nil || of.FieldNamed("status") != nil || of.FieldNamed("state") != nil {
		return
	}
	var options, set *Op
	for _, tool := range workflow {
		if !of.isSubjectOf(tool) {
			continue
		}
		op, rest := addressedLike(of.Get, tool)
		switch {
		case op == nil:
		case len(rest) == 0 && c.IsRead(tool.Name, nil):
			options = op
		case len(rest) == 1 && value.Fold(rest[0]) == "transitionid" && !c.IsRead(tool.Name, nil):
			set = op
			set.Args = append(set.Args, Arg{Path: rest, From: FromField, Name: "status", Required: true, Schema: NewSchema(value.Of("type", "string"))})
		}
	}
	if options == nil || set == nil {
		return
	}
	arg := set.Takes("status")
	arg.Options = options
	of.Fields, of.Updates = append(of.Fields, &Field{Name: arg.Name, Schema: arg.Schema}), append(of.Updates, set)
	of.Why = append(of.Why, "status is set by "+set.Tool+", with the transition from "+options.Tool+" that leads to it")
}

// isSubjectOf reports whether a tool speaks of this collection. A bare id alone could be any other's.
func (c *Collection) isSubjectOf(tool *Tool) bool {
	key := split(c.Key[0].Name)
	return len(stem(key)) > 0 || mentions(tool.Name+" "+firstSentence(tool.Description), nounOf(split(c.Name)).head())
}

// addressedLike binds a tool that takes the same key as get, and returns its other required arguments.
func addressedLike(get *Op, tool *Tool) (op *Op, rest []string) {
	op, rest = &Op{Tool: tool.Name}, slices.Clone(tool.Input.Required())
	for _, arg := range get.Args {
		i := slices.Index(rest, arg.Path[0])
		if arg.From != FromID || !arg.Required {
			continue
		}
		if i < 0 || len(arg.Path) > 1 {
			return nil, nil
		}
		op.Args, rest = append(op.Args, arg), slices.Delete(rest, i, i+1)
	}
	return op, rest
}
