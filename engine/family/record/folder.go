package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file lists the files under a folder, through a tool that gives the names in one.

func (k *kind) checkFolderQuery(query *value.Object) (*value.Object, error) {
	if k.c.Folder == nil {
		return nil, errors.New("the connector has no tool that lists them")
	}
	schema := k.c.FolderQuery()
	if faults := schema.Check(query, ""); len(faults) > 0 {
		return nil, fmt.Errorf("%s · it takes %s", strings.Join(faults, "; "), schema.Type())
	}
	return query, nil
}

// An entry is one name in a folder.
type entry struct {
	name     string
	isFolder bool
}

// under lists the files under the folder that query names, and unless it says otherwise, those in its folders.
func (r reader) under(ctx context.Context, c *catalog.Collection, query *value.Object) (*resource.Listing, error) {
	key, listing := c.Key[len(c.Key)-1].Name, &resource.Listing{}
	seen := map[string]bool{}
	for folders := []string{query.Str("path")}; len(folders) > 0; folders = folders[1:] {
		place := c.Place(query)
		place.Set(key, folders[0])
		entries, doubt, err := r.entries(ctx, c, place)
		if err != nil {
			return nil, err
		}
		listing.Doubt = cmp.Or(listing.Doubt, doubt)
		for _, e := range entries {
			id, path := c.Place(query), joinPath(folders[0], e.name)
			id.Set(key, path)
			switch {
			case seen[path]:
			case !e.isFolder:
				listing.Add(&resource.Object{ID: id, Value: id.Copy()})
			case query.Get("recursive") != false:
				folders = append(folders, path)
			}
			seen[path] = true
		}
		if len(seen) > resource.MaxListed {
			return nil, errTooMany(c)
		}
	}
	return listing, nil
}

// joinPath returns the path of a name in a folder, unless the name is that path already.
func joinPath(folder, name string) string {
	separator := "/"
	if strings.Contains(folder, `\`) && !strings.Contains(folder, "/") {
		separator = `\`
	}
	if folder == "" || folder == "." || strings.Contains(name, separator) {
		return name
	}
	return strings.TrimSuffix(folder, separator) + separator + name
}

// entries reads one folder.
func (r reader) entries(ctx context.Context, c *catalog.Collection, place *value.Object) (entries []entry, doubt string, err error) {
	answer, err := r.Call(ctx, c.Folder.Tool, Arguments(c.Folder, []*value.Object{place}))
	if err != nil {
		return nil, "", err
	}
	doubt = signsIn(nil, answer).doubt(0)
	if items, ok := listIn(c, answer.Value); ok {
		entries, ok = entriesOf(items)
		for _, name := range []string{"directories", "folders", "dirs"} {
			for _, item := range value.AsObject(answer.Value).List(name) {
				entries = append(entries, entry{cmp.Or(value.AsObject(item).Str("path"), value.AsObject(item).Str("name"), value.Text(item)), true})
			}
		}
		if ok {
			return entries, doubt, nil
		}
	}
	for line := range strings.Lines(answer.Text) {
		if found := taggedEntry.FindStringSubmatch(strings.TrimRight(line, "\r\n")); found != nil {
			entries = append(entries, entry{found[2], folderWord.MatchString(found[1])})
		} else if strings.TrimSpace(line) != "" && len(entries) > 0 {
			doubt = "it also says " + value.Literal(value.Clip(strings.TrimSpace(line), 100))
		}
	}
	isEmpty := strings.TrimSpace(answer.Text) == "" || saysNone(answer) || strings.Contains(strings.ToLower(answer.Text), "empty")
	if entries == nil && !isEmpty {
		return nil, "", notData(c, c.Folder, answer)
	}
	return entries, doubt, nil
}

var (
	// taggedEntry matches a line such as [FILE] notes.md.
	taggedEntry = regexp.MustCompile(`(?i)^\s*\[(file|f|dir|d|directory|folder)\] +(.+)$`)
	folderWord  = regexp.MustCompile(`(?i)^(d|dir|directory|folder|tree)$`)
)

// entriesOf reads a folder that is given as data. It fails if an item has no name.
func entriesOf(items []any) (entries []entry, ok bool) {
	for _, item := range items {
		o := value.AsObject(item)
		name, _ := item.(string)
		name = cmp.Or(name, o.Str("path"), o.Str("name"), o.Str("filename"))
		if name == "" {
			return nil, false
		}
		isFolder := strings.HasSuffix(name, "/") || folderWord.MatchString(cmp.Or(o.Str("type"), o.Str("kind")))
		for _, flag := range []string{"isDirectory", "isDir", "isFolder"} {
			set, _ := member(o, flag)
			isFolder = isFolder || set == true
		}
		entries = append(entries, entry{strings.TrimSuffix(name, "/"), isFolder})
	}
	return entries, true
}
