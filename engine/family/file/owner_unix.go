//go:build unix

package file

import (
	"os"
	"path/filepath"
	"syscall"
)

// takeOwner gives f the owner and group of the file at like, or else of its folder.
func takeOwner(f *os.File, like string) {
	info, err := os.Lstat(like)
	if err != nil && os.Geteuid() == 0 {
		info, err = os.Lstat(filepath.Dir(like))
	}
	if err != nil {
		return
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid)) // most users may not give a file away
	}
}
