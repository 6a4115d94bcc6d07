package catalog

import "slices"

// addOptionalScopes finds the arguments that say where an object is, but that
// may be left out for a usual place: calendarId, namespace. Without them, an object
// listed from one place would be written to another under the same key.
func (c *Catalog) addOptionalScopes(of *Collection) {
	reader := of.Get
	if reader == nil {
		reader = of.List
	}
	if reader == nil {
		return
	}
	input := c.Tool(reader.Tool).Input
	for _, name := range input.Props() {
		if schema := input.Prop(name); c.isOptionalScope(of, reader, name, schema) {
			of.Optional = append(of.Optional, &Field{Name: name, Schema: schema})
			of.Fields = slices.DeleteFunc(of.Fields, func(f *Field) bool { return f.Name == name })
			c.bindOptional(of, name)
		}
	}
}

func (c *Catalog) isOptionalScope(of *Collection, reader *Op, name string, schema *Schema) bool {
	takes := func(op *Op) bool {
		if op == nil || op != reader && op != of.List && op.Tool == reader.Tool {
			return false // a tool with several actions takes the arguments of them all
		}
		input := c.Tool(op.Tool).Input
		return slices.Contains(input.Props(), name) && input.Prop(name).Type() == schema.Type() && !input.Requires(name) && !op.Fixed.Has(name)
	}
	p := newParam(name, nil, schema, false)
	p.ambient = slices.ContainsFunc(c.useOf(reader).params, func(own *param) bool { return own.name == name && own.ambient })
	named := schema.Enum() == nil && (schema.Is("string") || schema.Is("number")) && !schema.Is("array")
	shaping := shapingWords.hasAny(p.words) || endsWith(p.fold, "name") && !p.points()
	// With no list to take it, it may only say which object is meant, or which part of it.
	shaping = shaping || of.List == nil && (!p.points() || p.names(nounOf(split(of.Name))).kind != 0)
	bound := slices.ContainsFunc(reader.Args, func(arg Arg) bool { return slices.Equal(arg.Path, []string{name}) }) ||
		slices.ContainsFunc(of.Scope, func(part *Field) bool { return p.respells(part.Name) })
	if arg := of.Create.Takes(name); arg != nil && arg.Required {
		return false
	}
	takenBy := func(op *Op) bool { return slices.Contains(c.Tool(op.Tool).Input.Props(), name) }
	if named && !bound && of.PartNamed(name) == nil && saysWhere(p) && slices.ContainsFunc(of.writers(), takenBy) && (of.List == nil || takenBy(of.List)) {
		return !c.Tool(reader.Tool).Input.Requires(name) && (of.Get != nil || of.Delete != nil && takenBy(of.Delete))
	}
	if !named || shaping || bound || name == of.Title || of.PartNamed(name) != nil || !takes(reader) || of.List != nil && !takes(of.List) {
		return false
	}
	// On a list alone it may be a filter; but a delete takes none.
	return takes(of.Delete) || of.Get != nil && of.Delete == nil && slices.ContainsFunc(of.Updates, takes)
}

// bindOptional gives the argument to each tool of a collection and its lines that takes it.
func (c *Catalog) bindOptional(of *Collection, name string) {
	for _, op := range of.ops() {
		if input := c.Tool(op.Tool).Input; slices.Contains(input.Props(), name) {
			op.Args = slices.DeleteFunc(op.Args, func(arg Arg) bool { return !arg.InItem && slices.Equal(arg.Path, []string{name}) })
			op.Args = append(op.Args, Arg{Path: []string{name}, From: FromID, Name: name, Required: input.Requires(name), Schema: input.Prop(name)})
		}
	}
	for _, lines := range of.Lines {
		c.bindOptional(lines, name)
	}
}

var whereArgs = setOf(`cwd workdir workingdir workingdirectory root rootdir rootpath projectroot projectpath projectdir basepath basedir
	repopath repositorypath vault vaultname vaultpath workspace workspacepath workspaceroot dbpath`)

// saysWhere reports whether an argument can only say where a call works: by its name, or as a folder that most tools take alike.
func saysWhere(p *param) bool { return whereArgs[p.fold] || p.ambient && folderArgs[p.fold] }
