package testkit

import "os/exec"

// Gitea runs as any user here.
func unprivileged(*exec.Cmd) {}

func giveAway(...string) error { return nil }
