package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// five returns a history of task, read, task, read, task.
func five(t *testing.T) (*Journal, []*Entry) {
	t.Helper()
	j := open(t, t.TempDir())
	var tasks []*Entry
	for i := range 3 {
		tasks = append(tasks, recorded(t, j, closing(fmt.Sprint("T-", i))))
		if i < 2 {
			must(t, j.Append(&Entry{Type: Read, Summary: fmt.Sprint("look ", i)}, nil))
		}
	}
	must(t, j.Close())
	return j, tasks
}

// replay rewrites the branch as git does, with each commit's text passed through edit; "" drops it.
func replay(t *testing.T, dir string, edit func(number int, commit string) string) {
	t.Helper()
	commits := strings.Fields(git(t, dir, "rev-list", "--first-parent", "--reverse", "main"))
	head := commits[0]
	for i, old := range commits[1:] {
		text := edit(i+1, strings.Replace(git(t, dir, "cat-file", "commit", old)+"\n", commits[i], head, 1))
		if text != "" {
			cmd := gitCommand(t, dir, "hash-object", "-w", "-t", "commit", "--stdin")
			cmd.Stdin = strings.NewReader(text)
			out, err := cmd.Output()
			must(t, err)
			head = strings.TrimSpace(string(out))
		}
	}
	git(t, dir, "update-ref", "refs/heads/main", head)
}

func replacing(at int, old, with string) func(int, string) string {
	return func(number int, commit string) string {
		if number != at {
			return commit
		} else if old == "" {
			return ""
		}
		return strings.ReplaceAll(commit, old, with)
	}
}

func forget(t *testing.T, dir string) {
	t.Helper()
	must(t, os.Remove(filepath.Join(dir, "mcpdelta", anchorNote)))
}

// flip damages the first stored copy of text.
func flip(t *testing.T, dir, text string) {
	t.Helper()
	packs, _ := filepath.Glob(filepath.Join(dir, "objects/pack/*.pack"))
	for _, pack := range packs {
		data, err := os.ReadFile(pack)
		must(t, err)
		if at := bytes.Index(data, []byte(text)); at >= 0 {
			data[at] ^= 1
			must(t, os.WriteFile(pack, data, 0o600))
			return
		}
	}
	t.Fatalf("no pack holds %q", text)
}

func TestVerifyNamesTheFirstFault(t *testing.T) {
	type history struct {
		*Journal
		tasks []*Entry
	}
	beyondRepair := []string{
		"a removed entry, in a clone", "cut short, in a clone", "cut short, pruned and written to",
		"a flipped bit", "a flipped bit outside any object",
	}
	for name, c := range map[string]struct {
		tamper func(*testing.T, history)
		want   string
	}{
		"an edited summary": {func(t *testing.T, h history) { replay(t, h.dir, replacing(2, "look 0", "look 9")) }, "2 edited"},
		"an edited subject": {func(t *testing.T, h history) { replay(t, h.dir, replacing(3, "apply   ", "read    ")) }, "3 edited"},
		"a broken record":   {func(t *testing.T, h history) { replay(t, h.dir, replacing(4, "Entry: {", "Entry: ")) }, "4 edited"},
		"a removed entry":   {func(t *testing.T, h history) { replay(t, h.dir, replacing(2, "", "")) }, "2 removed"},
		"a removed entry, in a clone": {func(t *testing.T, h history) {
			replay(t, h.dir, replacing(3, "", ""))
			forget(t, h.dir)
		}, "3 removed"},
		"swapped snapshots": {func(t *testing.T, h history) {
			replay(t, h.dir, replacing(3, "parent "+git(t, h.dir, "rev-parse", h.tasks[1].ID), "parent "+git(t, h.dir, "rev-parse", h.tasks[0].ID)))
		}, "3 edited"},
		"another author": {func(t *testing.T, h history) { replay(t, h.dir, replacing(4, "author mcpdelta", "author other")) }, "4 rewritten"},
		"cut short":      {func(t *testing.T, h history) { git(t, h.dir, "update-ref", "refs/heads/main", "main~2") }, "4 rewritten"},
		"cut short, in a clone": {func(t *testing.T, h history) {
			git(t, h.dir, "update-ref", "refs/heads/main", "main~1")
			forget(t, h.dir)
		}, "5 rewritten"},
		"cut short, pruned and written to": {func(t *testing.T, h history) {
			git(t, h.dir, "update-ref", "refs/heads/main", "main~1")
			git(t, h.dir, "tag", "-d", h.tasks[2].ID)
			git(t, h.dir, "gc", "-q", "--prune=now")
			recorded(t, h.Journal, closing("T-8"))
			wantBack(t, h.Journal, recorded(t, h.Journal, closing("T-9")))
		}, "5 rewritten"},
		"the branch deleted":               {func(t *testing.T, h history) { git(t, h.dir, "update-ref", "-d", "refs/heads/main") }, "0 damaged"},
		"a deleted tag":                    {func(t *testing.T, h history) { git(t, h.dir, "tag", "-d", h.tasks[1].ID) }, "3 damaged"},
		"a moved tag":                      {func(t *testing.T, h history) { git(t, h.dir, "tag", "-f", h.tasks[0].ID, h.tasks[1].ID) }, "1 edited"},
		"a flipped bit":                    {func(t *testing.T, h history) { flip(t, h.dir, "T-1.json") }, "3 damaged"},
		"a flipped bit outside any object": {func(t *testing.T, h history) { flip(t, h.dir, "PACK") }, "0 damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			j, tasks := five(t)
			c.tamper(t, history{j, tasks})
			verdict, err := j.Verify()
			must(t, err)
			if len(verdict.Faults) == 0 || fmt.Sprint(verdict.Faults[0].Number, " ", verdict.Faults[0].Kind) != c.want {
				t.Errorf("want %s first: %+v", c.want, verdict.Faults)
			}
			if slices.Contains(beyondRepair, name) {
				wantEqual(t, "repairs", len(verdict.Repairs), 0)
				return
			}
			for _, repair := range verdict.Repairs {
				git(t, j.dir, strings.Fields(strings.TrimPrefix(repair, fmt.Sprintf("git -C %q", j.dir)))...)
			}
			verdict, err = j.Verify()
			must(t, err)
			wantEqual(t, "once repaired", fmt.Sprint(verdict.Entries, verdict.Faults), "5 []")
		})
	}
}

func TestARestoredHomeIsSoundAndGoesOn(t *testing.T) {
	for name, restore := range map[string]func(t *testing.T, from, to string){
		"clone":        func(t *testing.T, from, to string) { git(t, from, "clone", "-q", ".", to) },
		"bare clone":   func(t *testing.T, from, to string) { git(t, from, "clone", "-q", "--bare", "--no-local", ".", to) },
		"without tags": func(t *testing.T, from, to string) { git(t, from, "clone", "-q", "--bare", "--no-tags", ".", to) },
		"through a backup whose HEAD is another branch": func(t *testing.T, from, to string) {
			backup := t.TempDir()
			git(t, backup, "init", "-q", "--bare", "-b", "master")
			git(t, from, "push", "-q", backup, "main")
			git(t, backup, "clone", "-q", ".", to)
			git(t, to, "symbolic-ref", "HEAD", "refs/heads/main")
		},
	} {
		t.Run(name, func(t *testing.T) {
			original, tasks := five(t)
			undo := closing("T-0")
			undo.UndoOf = tasks[0].ID
			recorded(t, original, undo)
			must(t, original.Close())
			j := open(t, t.TempDir())
			restore(t, original.dir, j.dir)
			for entries := 6; entries < 8; entries++ {
				verdict, err := j.Verify()
				must(t, err)
				wantEqual(t, "verdict", fmt.Sprint(verdict.Entries, verdict.Faults), fmt.Sprint(entries, []Fault{}))
				wantBack(t, j, tasks[1])
				by, err := j.UndoneBy(tasks[0].ID)
				must(t, err)
				wantEqual(t, "undone by", by, undo.ID)
				recorded(t, j, closing("T-7"))
			}
			wantSound(t, j)
			git(t, j.dir, "show", tasks[2].ID)
		})
	}
}
