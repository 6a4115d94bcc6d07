// Package testkit is the ground that tests stand on. Only tests import it.
//
// It offers the real binary, a temporary Home with built-in connectors, an MCP
// Session on `mcpdelta serve`, and the real servers and browser that some tests
// need. Every helper fails the test itself, and cleans up after it.
//
// A test binary that imports testkit also acts as the built-in connectors, so
// a package that needs only those does not wait for the product to build.
package testkit

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"mcpdelta/engine/demo"
)

// These are taken before a test can change the environment or the working folder.
var (
	startEnv       = os.Environ()
	root           = findRoot()
	cache, noCache = os.UserCacheDir()
)

func init() {
	if len(os.Args) < 3 || os.Args[1] != "demo-server" {
		return
	}
	if err := demo.Serve(context.Background(), os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func findRoot() string {
	dir, _ := os.Getwd() // on failure the search ends at once, and what needs the root says so
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Main is the TestMain of a package whose tests mostly wait for other processes.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))) // the command line is read later, and wins
	// A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	os.Exit(m.Run())
}

// Path returns the absolute path of a file in the repository.
func Path(elem ...string) string { return filepath.Join(root, filepath.Join(elem...)) }

// Binary returns the path of mcpdelta, built from this checkout. The test
// packages of one run share one build.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	Must(t, err)
	return path
}

var buildOnce = sync.OnceValues(func() (string, error) {
	if err := dependOnSources(); err != nil {
		return "", err
	}
	name := "mcpdelta"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	dir, err := prepare("bin", []byte(root), func(dir string) error {
		return tool(root, "go", "build", "-buildvcs=false", "-o", filepath.Join(dir, name), ".")
	})
	return filepath.Join(dir, name), err
})

// dependOnSources looks at each folder of the checkout, so that `go test` does
// not reuse a result that an older binary gave.
func dependOnSources() error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return err
	})
}

// prepare runs fill on the cache folder for key, in one process at a time.
func prepare(kind string, key []byte, fill func(dir string) error) (string, error) {
	dir := filepath.Join(cache, "mcpdelta-test", fmt.Sprintf("%s-%.6x", kind, sha256.Sum256(key)))
	if noCache != nil {
		return "", noCache
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	now := time.Now()
	err := errors.Join(fill(dir), os.Chtimes(dir, now, now), lock.Unlock())
	prune(filepath.Dir(dir))
	return dir, err
}

// keptUnused is how long the cache keeps the build of a checkout, or a set of npm packages, that no test uses.
const keptUnused = 7 * 24 * time.Hour

// prune removes the cache folders that were not used for keptUnused. What it cannot remove is tried again next time.
func prune(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if info, err := entry.Info(); err != nil || !info.IsDir() || time.Since(info.ModTime()) < keptUnused {
			continue
		}
		lock := flock.New(dir + ".lock")
		if free, _ := lock.TryLock(); free {
			// The mark goes first, so that a folder that is half removed is filled again.
			_, _, _ = os.Remove(filepath.Join(dir, installedMark)), os.RemoveAll(dir), lock.Unlock()
		}
	}
}

// tool runs a developer's tool in the environment that the tests were started in.
func tool(dir string, argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, startEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, out)
	}
	return nil
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test unless text holds every one of parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("missing %q in:\n%s", part, text)
		}
	}
}

// Eventually waits for a condition, long enough for a loaded machine.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}
