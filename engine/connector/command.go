package connector

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// parentsVariable lists the homes of the mcpdelta processes above a connector.
const parentsVariable = "MCPDELTA_PARENTS"

// Nested reports whether this process was started as a connector of home.
// Serving that home again would start copies without end.
func Nested(home string) bool {
	return slices.Contains(filepath.SplitList(os.Getenv(parentsVariable)), home)
}

// command builds a connector's command. It gets this process's environment,
// less what other connectors declare, under its own, and a PATH that makes up
// for a desktop app's short one.
func command(l config.Launch, home string) (*exec.Cmd, error) {
	if info, err := os.Stat(l.Dir); l.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, value.Problem{What: "its folder " + l.Dir + " does not exist", Fix: `correct "cwd" in config.json`}
	}
	dirs := filepath.SplitList(cmp.Or(l.Env["PATH"], l.Env["Path"], os.Getenv("PATH")))
	for _, dir := range installDirs() {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	name, args := l.Command, l.Args
	path, found := findCommand(name, l.Dir, dirs)
	if words := config.SplitWords(name); !found && len(words) > 1 {
		// Some apps take a whole command line as the command.
		if path, found = findCommand(words[0], l.Dir, dirs); found {
			args = append(words[1:], args...)
		}
	}
	if !found {
		if _, err := os.Stat(name); err == nil && filepath.IsAbs(name) {
			return nil, value.Problem{What: "its command " + name + " is not executable", Fix: `run chmod +x on it, or name its interpreter as "command"`}
		}
		return nil, value.Problem{What: "its command « " + name + " » was not found", Fix: `install it, or write its full path as "command" in config.json`}
	}
	// A script such as npx looks for its interpreter, which lies beside it.
	if dir := filepath.Dir(path); !slices.Contains(dirs, dir) {
		dirs = append(dirs, dir)
	}

	cmd := exec.Command(path, args...)
	cmd.Dir = l.Dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(l.Withheld, func(withheld string) bool { return sameVariable(name, withheld) })
	})
	for key, text := range l.Env {
		cmd.Env = append(cmd.Env, key+"="+text)
	}
	parents := append(filepath.SplitList(os.Getenv(parentsVariable)), home)
	separator := string(filepath.ListSeparator)
	cmd.Env = append(cmd.Env, "PATH="+strings.Join(dirs, separator), parentsVariable+"="+strings.Join(parents, separator))
	return cmd, nil
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

func findCommand(name, workDir string, dirs []string) (string, bool) {
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) {
			name, _ = filepath.Abs(filepath.Join(workDir, name)) // "" is not found
		}
		path, err := exec.LookPath(name)
		return path, err == nil
	}
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue // a project's own files must not stand in for npx
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, true
		}
	}
	return "", false
}

// Where installers put commands. A * stands for a version.
var (
	userDirs = []string{
		".local/bin", ".volta/bin", ".asdf/shims", ".local/share/mise/shims", ".nodenv/shims", ".pyenv/shims",
		".local/share/fnm/aliases/default/bin", "Library/Application Support/fnm/aliases/default/bin",
		".nvm/versions/node/*/bin", ".npm-global/bin", ".local/share/pnpm", "Library/pnpm", ".bun/bin", ".deno/bin",
		".cargo/bin", "go/bin", ".dotnet/tools", ".docker/bin", ".nix-profile/bin", "miniforge3/bin", "miniconda3/bin",
		"Library/Python/*/bin", "bin", "scoop/shims", "AppData/Roaming/npm", "AppData/Local/Volta/bin",
		"AppData/Local/pnpm", "AppData/Local/Microsoft/WinGet/Links", "AppData/Local/Programs/Python/*",
	}
	unixDirs = []string{
		"/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/opt/local/bin", "/usr/local/go/bin",
		"/snap/bin", "/run/current-system/sw/bin", "/usr/bin", "/bin",
	}
	programFilesDirs = []string{"nodejs", "Docker/Docker/resources/bin", "Git/cmd", "dotnet"}
)

// installDirs returns those of the usual places that exist, the newest version of each first.
func installDirs() (dirs []string) {
	add := func(base string, patterns []string) {
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(filepath.Join(base, pattern)) // a home with odd characters finds nothing
			slices.SortFunc(matches, func(a, b string) int { return slices.Compare(numbersIn(b), numbersIn(a)) })
			dirs = append(dirs, matches...)
		}
	}
	if user, err := os.UserHomeDir(); err == nil {
		add(user, userDirs)
	}
	if runtime.GOOS == "windows" {
		add(cmp.Or(os.Getenv("ProgramFiles"), `C:\Program Files`), programFilesDirs)
	} else {
		add("/", unixDirs)
	}
	return dirs
}

func numbersIn(text string) (numbers []int) {
	for _, digits := range strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(digits) // too many digits give the largest int
		numbers = append(numbers, n)
	}
	return numbers
}
