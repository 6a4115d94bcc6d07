package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

func inCI() bool { return os.Getenv("CI") == "true" }

// RunsHeavy reports whether the slow tests are wanted: by CI=true or MCPDELTA_TEST_ALL=1.
func RunsHeavy() bool { return inCI() || os.Getenv("MCPDELTA_TEST_ALL") == "1" }

// Heavy skips a slow test unless they are wanted.
func Heavy(t testing.TB) {
	t.Helper()
	if !RunsHeavy() {
		t.Skip("a slow test; set MCPDELTA_TEST_ALL=1 to run it")
	}
}

// Program returns the path of the first of names that is on PATH. Without one
// it skips the test, or fails it when CI=true.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if inCI() {
		t.Fatalf("%s is not on PATH, and CI skips nothing", names[0])
	}
	t.Skipf("%s is not on PATH", names[0])
	return ""
}

// Chromium returns the path of a Chromium for a Heavy test.
func Chromium(t testing.TB) string {
	t.Helper()
	Heavy(t)
	return Program(t, "chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
}

// Gitea returns the path of gitea for a Heavy test.
func Gitea(t testing.TB) string {
	t.Helper()
	Heavy(t)
	// Under root it runs as another user, who may not see the folder that a link to it is in.
	path, err := filepath.EvalSymlinks(Program(t, "gitea"))
	Must(t, err)
	return path
}

// NodeDir returns a folder whose node_modules holds the packages of
// testdata/node/package.json, which it installs on first use.
func NodeDir(t testing.TB) string {
	t.Helper()
	Program(t, "node")
	Program(t, "npm")
	dir, err := installOnce()
	Must(t, err)
	return dir
}

// NodeBin returns the path of a command that those packages install, such as
// mcp-server-memory or tsc.
func NodeBin(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(NodeDir(t), "node_modules", ".bin", name))
	Must(t, err)
	return path
}

// NodeScript copies an ES module to where it can import those packages, and
// returns the path to give to node.
func NodeScript(t testing.TB, file string) string {
	t.Helper()
	source, err := os.ReadFile(file)
	Must(t, err)
	dir, err := os.MkdirTemp(NodeDir(t), "script")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	path := filepath.Join(dir, filepath.Base(file))
	Must(t, os.WriteFile(path, source, 0o600))
	return path
}

// installedMark is the file that says that a cache folder has all its packages.
const installedMark = "installed"

var installOnce = sync.OnceValues(func() (string, error) { return install("node") })

// AppsDir is NodeDir for the real AI apps and the conformance suite of
// testdata/realapps. They are large, so it skips the test unless MCPDELTA_TEST_APPS=1.
func AppsDir(t testing.TB) string {
	t.Helper()
	if os.Getenv("MCPDELTA_TEST_APPS") != "1" {
		t.Skip("it installs real AI apps; run .ci/run apps")
	}
	dir, err := installAppsOnce()
	Must(t, err)
	return dir
}

var installAppsOnce = sync.OnceValues(func() (string, error) { return install("realapps") })

// install returns a cache folder with the npm packages that a folder of testdata lists.
func install(kind string, flags ...string) (string, error) {
	from := Path("testdata", kind)
	lock, err := os.ReadFile(filepath.Join(from, "package-lock.json"))
	if err != nil {
		return "", err
	}
	return prepare(kind, lock, func(dir string) error {
		done := filepath.Join(dir, installedMark)
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		for _, name := range []string{"package.json", "package-lock.json"} {
			data, err := os.ReadFile(filepath.Join(from, name))
			if err == nil {
				err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
			}
			if err != nil {
				return err
			}
		}
		if err := tool(dir, append([]string{"npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"}, flags...)...); err != nil {
			return err
		}
		return os.WriteFile(done, nil, 0o600)
	})
}
