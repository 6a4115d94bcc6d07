package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpdelta/engine/machine"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file runs git's plumbing. Only git itself takes its locks, and reads every form of ref
// store and index. It is kept from running what a repository names: hooks, filters, monitors, remotes.

// repositoryPart is the part of an ID that holds the top of a work tree.
const repositoryPart = "repository"

// A repository is one work tree, for a few reads or one step. After a command has failed, it runs no more.
type repository struct {
	top, gitDir  string
	config       [][2]string // names and values, in the order of the files
	env, options []string    // for each command
	err          error
}

// open returns the repository that holds a folder.
func (b *bound) open(folder string) *repository {
	repo := &repository{top: folder, err: b.unreachable()}
	repo.options = []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor="}
	repo.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
	repo.env = append(repo.env, "GIT_ALLOW_PROTOCOL=", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C")
	if places := repo.lines("rev-parse", "--show-toplevel", "--absolute-git-dir"); len(places) == 2 {
		repo.top, repo.gitDir = machine.RealPath(places[0]), machine.RealPath(places[1])
	}
	if home := machine.RealPath(b.Home); machine.Within(repo.top, home) || machine.Within(repo.gitDir, home) {
		repo.fail(errors.New("it is in mcpdelta's own folder"))
	}
	repo.config = repo.readConfig()
	repo.disarm()
	return repo
}

// openID returns the repository that an ID names.
func (b *bound) openID(id *value.Object) *repository {
	top := filepath.FromSlash(id.Str(repositoryPart))
	repo := b.open(top)
	if repo.top != top {
		repo.fail(errors.New("it is no longer the top of a git repository"))
	}
	return repo
}

func (repo *repository) id() *value.Object {
	return value.Of(repositoryPart, filepath.ToSlash(repo.top))
}

func (repo *repository) fail(err error) { repo.err = cmp.Or(repo.err, err) }

func (repo *repository) readConfig(options ...string) (entries [][2]string) {
	for _, entry := range repo.records(append([]string{"config", "-z", "--list"}, options...)...) {
		name, text, _ := strings.Cut(entry, "\n")
		entries = append(entries, [2]string{name, text})
	}
	return entries
}

// disarm switches off the filters and the hooks that the config names.
func (repo *repository) disarm() {
	for _, entry := range repo.config {
		switch name := entry[0]; {
		case !strings.HasPrefix(name, "filter.") && !strings.HasPrefix(name, "hook."):
		case strings.Contains(name, "="):
			repo.fail(fmt.Errorf("its setting %s can't be switched off", name))
		default:
			repo.options = append(repo.options, "-c", name+"=")
		}
	}
}

// isOn reports whether a switch of the config is on.
func (repo *repository) isOn(name string) (on bool) {
	for _, entry := range repo.config {
		if entry[0] == name {
			on = !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(entry[1]))
		}
	}
	return on
}

// feed runs a command on some input, and returns what it printed.
func (repo *repository) feed(input string, args ...string) string {
	if repo.err != nil {
		return ""
	}
	cmd := exec.Command("git", slices.Concat([]string{"-C", repo.top}, repo.options, args)...)
	var said bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stderr = repo.env, strings.NewReader(input), &said
	out, err := cmd.Output()
	if err != nil {
		first, _, _ := strings.Cut(strings.TrimSpace(said.String()), "\n")
		repo.fail(fmt.Errorf("git %s: %s", args[0], cmp.Or(first, err.Error())))
		return ""
	}
	return string(out)
}

func (repo *repository) run(args ...string) string {
	return strings.TrimSuffix(repo.feed("", args...), "\n")
}

func (repo *repository) lines(args ...string) []string { return cutAt(repo.run(args...), '\n') }

// records runs a command that ends each record with a zero byte.
func (repo *repository) records(args ...string) []string { return cutAt(repo.feed("", args...), 0) }

func cutAt(text string, end rune) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == end })
}

// objects returns the object that each name stands for, or "" where there is none.
func (repo *repository) objects(names ...string) []string {
	found := make([]string, len(names))
	if len(names) == 0 {
		return found
	}
	lines := cutAt(repo.feed(strings.Join(names, "\n")+"\n", "cat-file", "--batch-check=%(objectname)"), '\n')
	for i, line := range lines[:min(len(lines), len(found))] {
		if !strings.Contains(line, " ") {
			found[i] = line
		}
	}
	return found
}

// require fails unless the repository still holds some objects.
func (repo *repository) require(objects ...string) {
	if i := slices.Index(repo.objects(objects...), ""); i >= 0 {
		repo.fail(fmt.Errorf("git has pruned the object %s since", objects[i]))
	}
}

// quote returns bytes as a text that JSON keeps. Git does not ask that a name or a message be UTF-8.
func quote(raw string) string {
	if !utf8.ValidString(raw) || strings.HasPrefix(raw, `"`) {
		return strconv.Quote(raw)
	}
	return raw
}

// unquote is the way back from quote.
func unquote(text string) string {
	if raw, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return raw
	}
	return text
}

// setList gives a state a list of texts, unless that is empty.
func setList(state *value.Object, field string, texts []string) {
	var list []any
	for _, text := range texts {
		list = append(list, quote(text))
	}
	if list != nil {
		state.Set(field, list)
	}
}

// listIn is the way back from setList.
func listIn(state *value.Object, field string) (texts []string) {
	for _, item := range state.List(field) {
		texts = append(texts, unquote(value.Text(item)))
	}
	return texts
}

// readEach reads the objects of each repository together.
func (b *bound) readEach(ids []*value.Object, read func(*repository) func(id *value.Object) *value.Object) ([]resource.State, []error) {
	type opened struct {
		*repository
		stateOf func(id *value.Object) *value.Object
	}
	all := map[string]opened{}
	states, errs := make([]resource.State, len(ids)), make([]error, len(ids))
	for i, id := range ids {
		one, ok := all[id.Str(repositoryPart)]
		if !ok {
			one.repository = b.openID(id)
			one.stateOf = read(one.repository)
			all[id.Str(repositoryPart)] = one
		}
		if errs[i] = one.err; errs[i] == nil {
			states[i] = resource.Found(one.stateOf(id))
		}
	}
	return states, errs
}
