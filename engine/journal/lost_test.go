package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestALostBranchStopsWritersAndNamesItsRepair(t *testing.T) {
	remove := func(t *testing.T, dir string, names ...string) {
		t.Helper()
		for _, name := range names {
			must(t, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	for name, lose := range map[string]func(*testing.T, *Journal){
		"its file":            func(t *testing.T, j *Journal) { remove(t, j.dir, "refs/heads/main") },
		"all but the objects": func(t *testing.T, j *Journal) { remove(t, j.dir, "refs", "mcpdelta", "HEAD") },
		"emptied": func(t *testing.T, j *Journal) {
			must(t, os.WriteFile(filepath.Join(j.dir, "refs/heads/main"), nil, 0o600))
		},
		"packed-refs": func(t *testing.T, j *Journal) {
			git(t, j.dir, "gc", "-q")
			remove(t, j.dir, "packed-refs", "mcpdelta")
		},
		"its file, over an older packed one": func(t *testing.T, j *Journal) {
			git(t, j.dir, "gc", "-q")
			recorded(t, j, closing("T-5"))
			remove(t, j.dir, "refs/heads/main")
		},
	} {
		t.Run(name, func(t *testing.T) {
			j, tasks := five(t)
			lose(t, j)
			_, err := j.Begin(closing("T-9"), nil)
			repair := regexp.MustCompile(`update-ref refs/heads/main ([0-9a-f]{40})$`).FindStringSubmatch(fmt.Sprint(err))
			if repair == nil {
				t.Fatalf("Begin: %v", err)
			}
			wantIn(t, fmt.Sprint(j.Append(&Entry{Type: Read}, nil)), repair[0])
			verdict, err := j.Verify()
			must(t, err)
			wantIn(t, fmt.Sprint(verdict.Repairs), repair[0])

			remove(t, j.dir, "refs/heads/main")
			git(t, j.dir, "update-ref", "refs/heads/main", repair[1])
			recorded(t, j, closing("T-9"))
			for _, task := range tasks {
				wantBack(t, j, task)
			}
			wantSound(t, j)
		})
	}
}

func TestAMissingBranchIsNotReadAsAnEmptyHistory(t *testing.T) {
	j, tasks := five(t)
	must(t, os.Remove(filepath.Join(j.dir, "refs/heads/main")))
	_, listErr := j.List(Query{})
	_, taskErr := j.Task(tasks[0].ID)
	_, filesErr := j.Files()
	for _, err := range []error{listErr, taskErr, filesErr} {
		wantIn(t, fmt.Sprint(err), "its branch is missing", "update-ref")
	}
}
