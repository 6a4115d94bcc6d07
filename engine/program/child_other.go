//go:build !unix

package program

import "os"

func parentsEnd() *os.File { return os.Stdin }
