//go:build !unix

package file

import "os"

// takeOwner does nothing: a new file gets the rights of its folder.
func takeOwner(*os.File, string) {}
