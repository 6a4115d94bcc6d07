package shortcuts

import (
	"os"
	"path/filepath"

	"mcpdelta/engine/machine"
)

// SharePath returns the file that Share would write for dir.
func (l *Library) SharePath(entry *Entry, dir string) string {
	return filepath.Join(l.shareFolder(entry, dir), entry.Name+".js")
}

// DocumentsFolder returns where shortcuts are shared unless another folder is named, or "" if the user's home is not known.
func (l *Library) DocumentsFolder() string {
	if l.UserHome == "" {
		return ""
	}
	return machine.RealPath(filepath.Join(l.UserHome, "Documents", "Delta"))
}

// ProjectFolder returns where this project keeps its shortcuts, or would: in the nearest folder
// that has some, or else that git tracks, or else in the working folder. It is "" outside any project.
func (l *Library) ProjectFolder() string {
	if folders := projectFolders(l.Dirs(), l.UserHome); folders != nil {
		return folders[0]
	}
	dirs := ProjectDirs(l.Dirs(), l.UserHome)
	if dirs == nil {
		return ""
	}
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return filepath.Join(dir, projectFolder)
		}
	}
	return filepath.Join(dirs[0], projectFolder)
}
