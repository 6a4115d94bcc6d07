package terminal

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// A Build identifies the running binary.
type Build struct {
	Version string `json:"version"`
	Go      string `json:"go"`
	System  string `json:"system"`
}

// ThisBuild describes the running binary. A release sets version; any other
// build has the one that Go derives from git, or "dev".
func ThisBuild(version string) Build {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	if version == "" || version == "(devel)" {
		version = "dev"
	}
	return Build{Version: version, Go: runtime.Version(), System: runtime.GOOS + "/" + runtime.GOARCH}
}

func (b Build) String() string { return fmt.Sprintf("mcpdelta %s (%s, %s)", b.Version, b.Go, b.System) }
