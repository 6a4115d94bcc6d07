package services

import (
	"context"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/document"
)

// A DocumentSet is a connector that is served as documents.
type DocumentSet struct {
	Connector string
	Kinds     []*catalog.Collection // the deepest first
	Runs      []*catalog.Tool       // its tools that run something
}

// DocumentSets returns the connectors that are served as documents. It starts
// none, so it leaves out those whose tools are not known yet.
func (r *Registry) DocumentSets(ctx context.Context) []DocumentSet {
	var sets []DocumentSet
	for _, conn := range r.Pool.All() {
		if len(conn.Settings().Documents) == 0 || conn.Cached() == nil {
			continue
		}
		// A connector that can't be read is reported in the guide, and by any task that uses it.
		if s, err := r.Get(ctx, conn); err == nil {
			if kinds := KindsNamed(s.Catalog, conn.Settings().Documents); len(kinds) > 0 {
				sets = append(sets, DocumentSet{conn.Name(), kinds, RunningTools(s.Catalog)})
			}
		}
	}
	return sets
}

// KindsNamed returns the collections of those names, the deepest first.
func KindsNamed(c *catalog.Catalog, names []string) []*catalog.Collection {
	kinds := slices.DeleteFunc(slices.Clone(c.Collections), func(kind *catalog.Collection) bool { return !slices.Contains(names, kind.Name) })
	slices.SortStableFunc(kinds, func(a, b *catalog.Collection) int { return document.Depth(b) - document.Depth(a) })
	return kinds
}

// RunningTools returns the tools that run something.
func RunningTools(c *catalog.Catalog) []*catalog.Tool {
	return slices.DeleteFunc(slices.Clone(c.Tools), func(tool *catalog.Tool) bool { return !c.Runs(tool.Name) })
}
