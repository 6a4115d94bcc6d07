//go:build unix

package testkit

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Gitea does not run as root, so a test that is root starts it as nobody.
const nobody = 65534

func unprivileged(cmd *exec.Cmd) {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

// giveAway makes files the property of the user that unprivileged commands run as.
func giveAway(paths ...string) (err error) {
	if os.Geteuid() == 0 {
		for _, path := range paths {
			err = errors.Join(err, os.Chown(path, nobody, nobody))
		}
	}
	return err
}
