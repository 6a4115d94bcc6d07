package prune

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpdelta/engine/automation"
	"mcpdelta/engine/value"
)

// This file clears what the home holds of the pruned tasks outside the history.

// expiredAfter is the age at which a plan or an approval is of no more use. They are otherwise removed only when another is made.
const expiredAfter = 2 * time.Hour

// clearLeftovers comes first, since the tasks have ended, and no later prune would look for them.
func (p *Plan) clearLeftovers() error {
	gone, lastRuns := map[string]bool{}, map[string]time.Time{}
	for _, line := range p.Tasks {
		gone[line.ID] = true
		if line.Automation != "" {
			lastRuns[line.Automation] = line.Time
		}
	}
	if err := p.addDryRuns(gone); err != nil {
		return err
	}
	for folder, expires := range map[string]bool{"plans": true, "approvals": true, "notices": false, "held": false} {
		files, err := p.files(folder)
		if err != nil {
			return err
		}
		for _, file := range files {
			if goes := gone[idOf(file)] || expires && expired(file); !goes {
				continue
			}
			if err := os.RemoveAll(filepath.Join(p.home, folder, file.Name())); err != nil {
				return err
			}
		}
	}
	return (&automation.Store{Home: p.home}).Forget(lastRuns)
}

// addDryRuns adds the ids of the saved plans that have the program and the arguments of one of the tasks.
func (p *Plan) addDryRuns(ids map[string]bool) error {
	files, err := p.files("plans")
	if err != nil || len(files) == 0 {
		return err
	}
	programs := map[string]bool{}
	for _, line := range p.Tasks {
		task, err := p.journal.Task(line.ID)
		if err != nil {
			return err
		}
		programs[task.Program+value.Fingerprint(task.Args.V)] = task.Program != ""
	}
	for _, file := range files {
		var saved struct {
			Code string
			Args value.Box
		}
		data, _ := os.ReadFile(filepath.Join(p.home, "plans", file.Name())) // one that is gone was just applied
		if json.Unmarshal(data, &saved) == nil && programs[saved.Code+value.Fingerprint(saved.Args.V)] {
			ids[idOf(file)] = true
		}
	}
	return nil
}

func (p *Plan) files(folder string) ([]fs.DirEntry, error) {
	files, err := os.ReadDir(filepath.Join(p.home, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// idOf returns the task that a file is named after.
func idOf(file fs.DirEntry) string {
	id, _, _ := strings.Cut(file.Name(), ".")
	return id
}

func expired(file fs.DirEntry) bool {
	info, err := file.Info()
	return err == nil && time.Since(info.ModTime()) > expiredAfter
}
