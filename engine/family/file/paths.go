package file

import (
	"path"
	"path/filepath"

	"mcpdelta/engine/value"
)

// Paths implements resource.Pather. A call that also says where its paths are, as with a repository or a bucket, gives none.
func (b *bound) Paths(tool string, args *value.Object) (paths []string) {
	c := b.callOf(tool, args)
	if c.reachesFurther() || !c.changesContent() && !b.Catalog.IsRead(tool, args) {
		return nil
	}
	for _, p := range c.paths {
		if c.deed != copies || p.role != source {
			paths = append(paths, path.Clean(filepath.ToSlash(p.text)))
		}
	}
	return paths
}

// changesContent reports whether a write is sure to change what its paths hold. One that stages or tags them does not.
func (c *call) changesContent() bool {
	switch {
	case !c.aboutFiles, c.onlyPreviews(), c.deed == makesFolder:
		return false
	case c.deed == changes:
		return c.onFiles || c.isNote || c.edits()
	}
	return true
}
