package realapps

import (
	"errors"
	"flag"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"mcpdelta/engine/testkit"
)

// insideVariable is set in the process that a test starts for itself.
const insideVariable = "MCPDELTA_TEST_INSIDE"

const noLoopback = "loopback cannot be brought up: "

// isolated reports whether this process has a network of its own, with only
// loopback. If not, it runs the test again in one that has, and the caller returns.
// It skips the test on a machine that gives no such network.
func isolated(t *testing.T) bool {
	testkit.AppsDir(t)
	if os.Getenv(insideVariable) != "" {
		interfaces, err := net.Interfaces()
		testkit.Must(t, err)
		for _, i := range interfaces {
			if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
				t.Fatalf("%s leads out of the namespace", i.Name)
			}
		}
		if err := raiseLoopback(); err != nil {
			t.Skip(noLoopback, err)
		}
		return true
	}
	testkit.Binary(t) // while the module proxy can be reached
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+runPattern(t), "-test.parallel=2", "-test.timeout=15m")
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	cmd.Stdout, cmd.Stderr = &out, &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := cmd.Start(); err != nil {
		t.Skip("the apps run only in a network namespace, and this machine gives none:", err)
	}
	err := cmd.Wait()
	t.Log(out.String())
	testkit.Must(t, err)
	if _, why, skipped := strings.Cut(out.String(), noLoopback); skipped {
		t.Skip("the apps run only in a network namespace, and its "+noLoopback, why)
	}
	return false
}

// runPattern selects this test, and those of its subtests that -run does.
func runPattern(t *testing.T) string {
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	return "^" + t.Name() + "$/" + subtests
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	}
	return errors.Join(err, unix.Close(socket))
}
