package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

var (
	folderNouns = setOf("directory dir folder file")
	folderArgs  = setOf("path dir directory folder dirpath directorypath folderpath")
)

// addFolder gives a collection of files the read that lists one folder, if it has no list of its own.
func (c *Catalog) addFolder(of *Collection) {
	if of.Body == "" || of.List != nil || !strings.Contains(value.Fold(of.Key[len(of.Key)-1].Name), "path") {
		return
	}
	for _, t := range c.Tools {
		for _, u := range c.uses[t.Name] {
			listsFolder := u.verb == "list" && len(u.noun) == 1 && folderNouns[u.noun.head()] || slices.Equal(split(t.Name), []string{"ls"})
			if of.Folder == nil && u.read && u.action == "" && listsFolder {
				of.Folder = folderOp(of, u)
			}
		}
	}
}

// folderOp binds a use that takes a folder's path and the collection's scope, or returns nil.
func folderOp(of *Collection, u *use) *Op {
	op, takesFolder := &Op{Tool: u.tool.Name}, false
	for _, p := range u.params {
		arg := Arg{Path: p.path, From: FromID, Name: p.name, Required: p.required, Schema: p.schema}
		switch {
		case folderArgs[p.fold] && !takesFolder:
			arg.Name, takesFolder = of.Key[len(of.Key)-1].Name, true
		case of.PartNamed(p.name) != nil:
		case p.required:
			return nil
		default:
			continue
		}
		op.Args = append(op.Args, arg)
	}
	if !takesFolder {
		return nil
	}
	return op
}

// FolderQuery returns what .all() takes for a collection that has a Folder.
func (c *Collection) FolderQuery() *Schema {
	props, required := &value.Object{}, []any{"path"}
	for _, part := range c.Scope {
		props.Set(part.Name, part.Schema.rawOrAny())
		required = append(required, part.Name)
	}
	props.Set("path", value.Of("type", "string"))
	props.Set("recursive", value.Of("type", "boolean", "default", true))
	return NewSchema(value.Of("type", "object", "properties", props, "required", required, "additionalProperties", false))
}
