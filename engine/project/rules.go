// Package project reads the rules that a project keeps in .delta/rules.json, and keeps
// which of them a person has trusted. A rule says which writes an undo or a rollback sends,
// so one that came with a checkout is not used until then. Trust is for its exact content.
package project

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// maxFile is the size past which a file of rules is refused.
const maxFile = 1 << 20

// A RuleFile is one project's rules.
type RuleFile struct {
	Path      string        `json:"path"`
	IsTrusted bool          `json:"trusted"`
	Content   *value.Object `json:"rules,omitempty"`   // by connector
	Problem   string        `json:"problem,omitempty"` // why it can't be used

	rules map[string][]*catalog.Rule
	mark  string // the file in mcpdelta's home that says it is trusted
}

// RuleFiles returns the files from each of dirs upward, nearest first.
func RuleFiles(home string, dirs []string) (files []*RuleFile) {
	userHome, _ := os.UserHomeDir() // without one, nothing fences the search
	for _, dir := range shortcuts.ProjectDirs(dirs, userHome) {
		file := &RuleFile{Path: filepath.Join(dir, ".delta", "rules.json")}
		if slices.ContainsFunc(files, func(other *RuleFile) bool { return other.Path == file.Path }) {
			continue
		}
		if err := file.read(); errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			file.Problem = err.Error()
		} else {
			sum := sha256.Sum256(value.Marshal(file.Content))
			file.mark = filepath.Join(home, "trusted-rules", hex.EncodeToString(sum[:]))
			_, err := os.Stat(file.mark)
			file.IsTrusted = err == nil
		}
		files = append(files, file)
	}
	return files
}

func (f *RuleFile) read() error {
	info, err := os.Stat(f.Path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("this is not a regular file")
	case info.Size() > maxFile:
		return errors.New("the file is larger than 1 MiB")
	}
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return err
	}
	text, _ := config.DecodeText(data)
	document, err := config.ParseJSONC(f.Path, text)
	if err != nil {
		return err
	}
	if f.Content = value.AsObject(document.Value()); f.Content == nil {
		return errors.New(`it must list the rules by connector, as in { "shop": [ … ] }`)
	}
	f.rules = map[string][]*catalog.Rule{}
	for connector, list := range f.Content.All() {
		if f.rules[connector], err = catalog.ParseRules(value.Marshal(list)); err != nil {
			return fmt.Errorf("%s: %w", connector, err)
		}
	}
	return nil
}

// Trusted returns the file's rules for a connector, or none if it is not trusted.
func (f *RuleFile) Trusted(connector string) []*catalog.Rule {
	if !f.IsTrusted {
		return nil
	}
	return f.rules[connector]
}

// Trust trusts the content that was read, wherever it lies.
func (f *RuleFile) Trust() error {
	if f.Problem != "" {
		return fmt.Errorf("%s: %s", f.Path, f.Problem)
	}
	return config.WriteFile(f.mark, value.Marshal(f.Content))
}

// String shows the file for a person to judge: every call that it would have mcpdelta make.
func (f *RuleFile) String() string {
	switch {
	case f.Problem != "":
		return fmt.Sprintf("%s can't be used: %s", f.Path, f.Problem)
	case f.IsTrusted:
		return f.Path + " is trusted:" + f.listing()
	}
	return f.Path + " is not trusted, so its rules are not used:" + f.listing()
}

func (f *RuleFile) listing() string {
	var out strings.Builder
	for _, connector := range f.Content.Keys() {
		for _, rule := range f.rules[connector] {
			fmt.Fprintf(&out, "\n  %s, on %s", rule.Name, value.Literal(connector))
			for i, t := range []*catalog.Template{rule.Read, rule.Put, rule.Remove} {
				if t != nil {
					fmt.Fprintf(&out, "\n    %-7s %s %s", []string{"read", "put", "remove"}[i], value.Literal(t.Tool), t.Args.Copy())
				}
			}
			for _, tool := range rule.Writes {
				fmt.Fprintf(&out, "\n    undoes  %s", value.Literal(tool))
			}
		}
	}
	return out.String()
}
