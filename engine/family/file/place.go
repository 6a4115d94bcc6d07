package file

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file resolves a call's paths as its connector would.

// A launch is what a connector's command line and environment tell.
type launch struct {
	dir   string // its working folder
	roots []root // the folders that it is given
	// bridged says that its process only passes calls on, to a container or to another machine.
	bridged bool
	// remote says that it is given a host or an account, so that its paths may be those of a service.
	remote bool
}

// A root is a folder, and the name that calls may know it by.
type root struct{ label, path string }

var (
	bridges      = words("docker podman nerdctl finch ssh kubectl wsl")
	remoteOption = regexp.MustCompile(`(?i)host|url|endpoint|bucket|token|secret|password|api_?key|ssh|ftp`)
	// ownFolder matches an option or a variable whose folder is the server's own, and not its user's.
	ownFolder = regexp.MustCompile(`(?i)log|cache|te?mp|^(node_|python)?path$|^home$|config|^-*(project|prefix|directory|from)$`)
)

func launchOf(l *config.Launch, home string) launch {
	out := launch{dir: realPath(cmp.Or(l.Dir, "."))}
	out.bridged = slices.Contains(bridges, strings.TrimSuffix(strings.ToLower(filepath.Base(l.Command)), ".exe"))
	add := func(label, list string) {
		for _, text := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == filepath.ListSeparator }) {
			explicit := filepath.IsAbs(text) || strings.HasPrefix(text, ".") || strings.HasPrefix(text, "~") || label == ""
			path := realPath(absolute(out.dir, text))
			if info, err := os.Stat(path); explicit && err == nil && info.IsDir() && !within(path, home) && !ownFolder.MatchString(label) {
				out.roots = append(out.roots, root{label, path})
			}
		}
	}
	for i, arg := range l.Args {
		label, text, labelled := strings.Cut(arg, "=")
		switch {
		case strings.Contains(arg, "://") && !strings.Contains(arg, "file://"):
			out.bridged = true
		case labelled:
			add(label, text)
		case i > 0 && strings.HasPrefix(l.Args[i-1], "--"):
			add(l.Args[i-1], arg)
		default:
			add("", arg)
		}
		out.remote = out.remote || strings.HasPrefix(arg, "-") && remoteOption.MatchString(label)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		add(name, l.Env[name])
		out.remote = out.remote || remoteOption.MatchString(name)
	}
	return out
}

func (l launch) holds(path string) bool {
	return slices.ContainsFunc(l.roots, func(r root) bool { return within(path, r.path) })
}

// absolute returns where a path leads from base. It touches no file.
func absolute(base, text string) string {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" {
		text = u.Path
	}
	if rest, ok := strings.CutPrefix(text, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(text) {
		return filepath.Clean(text)
	}
	return filepath.Join(base, text)
}

func isRelative(text string) bool { return !filepath.IsAbs(absolute("", text)) }

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // without a working folder, nothing is found there
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// A placement is one reading of where a call's paths are.
type placement struct {
	base  string   // what its relative paths start from
	paths []string // one for each of the call's, with the links above it followed
	// guessed says that the arguments alone do not settle it.
	guessed bool
}

// placements returns the readings of a call's paths, the likeliest first.
func (b *bound) placements(c call) (all []placement) {
	relative := slices.ContainsFunc(c.paths, func(p pathArg) bool { return isRelative(p.text) })
	if !relative {
		all = append(all, place(c, "", ""))
	}
	l := b.launch()
	if !relative && !slices.ContainsFunc(all[0].paths, func(path string) bool { return !l.holds(path) }) {
		return all
	}
	for _, base := range b.bases(c, relative) {
		one := place(c, base, "")
		if !relative { // some servers show their folder as the top of the disk
			one = place(c, base, base)
		}
		one.guessed = true
		all = append(all, one)
	}
	return all
}

// bases returns the folders that a call's paths may start from.
func (b *bound) bases(c call, relative bool) (bases []string) {
	l := b.launch()
	for _, r := range l.roots {
		named := func(name string) bool {
			given := c.args.Str(name)
			return given != "" && (given == r.label || given == r.path || strings.EqualFold(given, filepath.Base(r.path)))
		}
		if slices.ContainsFunc(c.args.Keys(), func(name string) bool { return named(name) && !pathName.MatchString(value.Fold(name)) }) {
			return []string{r.path}
		}
		bases = append(bases, r.path)
	}
	if relative {
		for _, offered := range b.Roots() {
			bases = append(bases, realPath(offered))
		}
		bases = append(bases, l.dir)
	}
	return plan.Distinct(bases)
}

func place(c call, base, top string) placement {
	p := placement{base: base}
	for _, arg := range c.paths {
		path := absolute(base, arg.text)
		if top != "" {
			path = filepath.Join(top, arg.text)
		}
		if c.isNote && c.deed != makesFolder && filepath.Ext(path) == "" && !exists(path) {
			path += ".md"
		}
		p.paths = append(p.paths, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
	}
	return p
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
