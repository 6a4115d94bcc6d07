package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is about what a work tree has checked out and staged. The two are one state, since an
// index only means something beside its commit: put back under a later commit, it would stage that
// commit's reversal. The index is kept as its differences from the commit, which are few.

// The members of a work tree's ID and state.
const (
	branchField  = "branch" // none if HEAD is detached
	commitField  = "commit" // none before the first
	messageField = "message"
	// stagedField holds the index entries that differ from the commit, as git update-index --index-info takes them.
	stagedField = "staged"
	// intendedField holds the paths that were added with --intent-to-add.
	intendedField = "intended"
	// underwayField holds each of underwayFiles that exists, as its name, a newline and its content.
	underwayField = "underway"
)

// leavesArg is the argument of a work tree's step that names the branch that it is on beforehand.
const leavesArg = "leaves"

// underwayFiles are what git keeps of a merge, a cherry-pick or a revert that the next commit ends.
var underwayFiles = strings.Fields("MERGE_HEAD MERGE_MODE MERGE_MSG MERGE_AUTOSTASH SQUASH_MSG CHERRY_PICK_HEAD REVERT_HEAD")

var headShape = &catalog.Collection{
	Name: "local_head", Key: []*catalog.Field{{Name: repositoryPart}}, Body: messageField, Verbatim: true, Whole: true,
	Fields: []*catalog.Field{{Name: branchField}, {Name: commitField}, {Name: stagedField}, {Name: intendedField}, {Name: underwayField}},
}

// heads implements resource.Type.
type heads struct{ *bound }

// Shape implements resource.Type.
func (heads) Shape() resource.Shape { return shapeOf(headShape) }

// Read implements resource.Type.
func (t heads) Read(_ context.Context, _ *resource.Reader, ids []*value.Object) ([]resource.State, []error) {
	return t.readEach(ids, func(repo *repository) func(*value.Object) *value.Object {
		state := repo.head()
		return func(*value.Object) *value.Object { return state }
	})
}

// position returns the branch that is checked out and its commit. Either may be "".
func (repo *repository) position() (branch, commit string) {
	if name := repo.run("branch", "--show-current"); name != "" {
		branch = branches + name
	}
	return branch, repo.objects("HEAD")[0]
}

func (repo *repository) head() *value.Object {
	state := &value.Object{}
	branch, commit := repo.position()
	if branch != "" {
		state.Set(branchField, quote(branch))
	}
	if commit != "" {
		_, message, _ := strings.Cut(repo.feed("", "cat-file", "commit", commit), "\n\n")
		state.Set(commitField, commit)
		state.Set(messageField, strings.ToValidUTF8(message, "?"))
	}
	staged, intended := repo.staged(commit)
	setList(state, stagedField, staged)
	setList(state, intendedField, intended)
	var underway []string
	for _, name := range underwayFiles {
		if content, err := os.ReadFile(filepath.Join(repo.gitDir, name)); err == nil {
			underway = append(underway, name+"\n"+string(content))
		} else if !errors.Is(err, fs.ErrNotExist) {
			repo.fail(err)
		}
	}
	setList(state, underwayField, underway)
	return state
}

// A change is a path that the index holds otherwise than a commit, and the entry for it in each.
type change struct {
	path, committed, indexed string
	unmerged                 bool
}

// changes compares the index with a commit, or with nothing. A side that lacks a path has the mode 000000.
func (repo *repository) changes(commit string, options ...string) (all []change) {
	args := append([]string{"diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none"}, options...)
	for pair := range slices.Chunk(repo.records(append(args, repo.treeOf(commit), "--")...), 2) {
		f, path := strings.Fields(pair[0][1:]), pair[1]
		all = append(all, change{path, f[0] + " " + f[2] + " 0\t" + path, f[1] + " " + f[3] + " 0\t" + path, f[4] == "U"})
	}
	return all
}

func (repo *repository) treeOf(commit string) string {
	if commit == "" {
		return repo.run("hash-object", "-t", "tree", "--stdin")
	}
	return commit
}

// emptyBlob matches an entry with no content, in either hash. One that is only intended looks like that.
var emptyBlob = regexp.MustCompile(`^\d+ (e69de29bb2d1d6434b8b|473a0f4c3be8a93681a2)`)

// staged returns the entries that differ from a commit, and the paths that are only intended.
func (repo *repository) staged(commit string) (entries, intended []string) {
	all := repo.changes(commit, "--ita-visible-in-index")
	if slices.ContainsFunc(all, func(c change) bool { return emptyBlob.MatchString(c.indexed) }) {
		firm := map[string]bool{}
		seen := all
		all = repo.changes(commit, "--ita-invisible-in-index")
		for _, c := range all {
			firm[c.indexed] = true
		}
		for _, c := range seen {
			if !firm[c.indexed] {
				intended = append(intended, c.path)
			}
		}
	}
	for _, c := range all {
		if !c.unmerged {
			entries = append(entries, c.indexed)
		}
	}
	if len(entries) < len(all) {
		entries = append(entries, repo.records("ls-files", "--unmerged", "-z")...)
	}
	return entries, intended
}

func pathIn(entry string) string {
	_, path, _ := strings.Cut(entry, "\t")
	return path
}

// Plan implements resource.Type.
func (heads) Plan(d *resource.Draft, t resource.Transition) {
	args := t.ID.Copy()
	args.Set(leavesArg, t.Current.Str(branchField))
	become(d, t, args)
}

// Perform implements resource.Performer. It touches no working file.
func (t heads) Perform(id, from, to *value.Object) error {
	repo := t.openID(id)
	now := repo.head()
	branch, commit := unquote(to.Str(branchField)), to.Str(commitField)
	stays := now.Str(branchField) == to.Str(branchField)
	switch {
	case repo.err != nil || !plan.Differ(headShape, now, to):
		return repo.err
	case plan.Differ(headShape, now, from):
		return errChanged
	case branch != "" && !stays && repo.objects(branch)[0] != commit:
		return fmt.Errorf("%s has moved since", branch)
	case commit != "":
		repo.require(commit)
	}
	repo.setIndex(commit, listIn(to, stagedField), listIn(to, intendedField))
	switch {
	case branch == "":
		repo.moveRef("HEAD", now.Str(commitField), commit)
	case !stays:
		repo.run("symbolic-ref", "-m", reflogNote, "HEAD", branch)
	case commit != now.Str(commitField):
		repo.moveRef(branch, now.Str(commitField), commit)
	}
	repo.setUnderway(listIn(to, underwayField))
	return repo.err
}

// setIndex makes the index a commit's tree with some entries over it. It rewrites only the paths that differ.
func (repo *repository) setIndex(commit string, staged, intended []string) {
	want := map[string][]string{}
	var objects []string
	for _, entry := range staged {
		want[pathIn(entry)] = append(want[pathIn(entry)], entry)
		if f := strings.Fields(entry); f[0] != noMode && f[0] != submoduleMode {
			objects = append(objects, f[1])
		}
	}
	repo.require(objects...)
	for _, c := range repo.changes(commit, "--ita-visible-in-index") {
		switch entries := want[c.path]; {
		case entries == nil:
			want[c.path] = []string{c.committed}
		case slices.Equal(entries, []string{c.indexed}) && !c.unmerged && !emptyBlob.MatchString(c.indexed):
			delete(want, c.path)
		}
	}
	if len(want) > 0 {
		repo.writeEntries(want)
	}
	for _, path := range intended {
		repo.intend(path)
	}
}

// intend adds a path with --intent-to-add. Git wants a file there, and the real one may only be put back later.
func (repo *repository) intend(path string) {
	add := []string{"add", "--force", "--intent-to-add", "--", path}
	if _, err := os.Lstat(filepath.Join(repo.top, path)); err == nil {
		repo.run(add...)
		return
	}
	scratch, err := os.MkdirTemp("", "mcpdelta-")
	if err == nil {
		defer func() { _ = os.RemoveAll(scratch) }() // it holds one empty file
		standIn := filepath.Join(scratch, path)
		err = errors.Join(os.MkdirAll(filepath.Dir(standIn), 0o700), os.WriteFile(standIn, nil, 0o600))
	}
	if err != nil {
		repo.fail(err)
	}
	repo.run(slices.Concat([]string{"-C", scratch, "--git-dir", repo.gitDir, "--work-tree", scratch}, add)...)
}

// The modes of entries that have no object here.
const (
	noMode        = "000000"
	submoduleMode = "160000"
)

// writeEntries replaces all the entries of some paths in one write of the index, and keeps their marks.
func (repo *repository) writeEntries(want map[string][]string) {
	var removals, entries strings.Builder
	for _, path := range slices.Sorted(maps.Keys(want)) {
		zeros := strings.Repeat("0", len(strings.Fields(want[path][0])[1]))
		removals.WriteString("0 " + zeros + "\t" + path + "\x00")
		for _, entry := range want[path] {
			if !strings.HasPrefix(entry, noMode) {
				entries.WriteString(entry + "\x00")
			}
		}
	}
	marked := repo.marked()
	repo.feed(removals.String()+entries.String(), "update-index", "-z", "--index-info")
	for option, paths := range marked {
		paths = slices.DeleteFunc(paths, func(path string) bool { return len(want[path]) != 1 || strings.HasPrefix(want[path][0], noMode) })
		if len(paths) > 0 {
			repo.feed(strings.Join(paths, "\x00")+"\x00", "update-index", option, "-z", "--stdin")
		}
	}
}

// marked returns the paths whose working files git is told not to look at, by the option that tells it.
func (repo *repository) marked() map[string][]string {
	marked := map[string][]string{}
	for _, record := range repo.records("ls-files", "-v", "-z") {
		mark, path := record[0], record[2:]
		if mark == 'S' || mark == 's' {
			marked["--skip-worktree"] = append(marked["--skip-worktree"], path)
		}
		if mark >= 'a' {
			marked["--assume-unchanged"] = append(marked["--assume-unchanged"], path)
		}
	}
	return marked
}

func (repo *repository) setUnderway(files []string) {
	for _, name := range underwayFiles {
		path := filepath.Join(repo.gitDir, name)
		i := slices.IndexFunc(files, func(file string) bool { return strings.HasPrefix(file, name+"\n") })
		if repo.err != nil {
			return
		}
		if i >= 0 {
			repo.fail(os.WriteFile(path, []byte(files[i][len(name)+1:]), 0o666))
		} else if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			repo.fail(err)
		}
	}
}
