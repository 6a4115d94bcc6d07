package config

import (
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// foreignKeys mean something to an AI app, and nothing here.
var foreignKeys = []string{
	"alwaysAllow", "alwaysLoad", "autoApprove", "description", "dev",
	"gallery", "name", "note", "required", "source", "trust", "version", "watchPaths",
}

// restrictions match the keys, folded, that people and other programs use for
// what the named setting does here.
var restrictions = []struct {
	setting string
	keys    *regexp.Regexp
}{
	{"disabledTools", toolKeys(`block(ed)?|den(y|ied)|disallow(ed)?|forbid(den)?|ban(ned)?|hide|hidden|excluded?|disabled?|ignored?|restrict(ed)?|black`)},
	{"enabledTools", toolKeys(`allow(ed)?|permit(ted)?|only|included?|enabled?|white|filter`)},
	{"askTools", toolKeys(`(always|requires?|needs?)?(ask|confirm(ation)?|approval)(required|for|before)?|(tool)?permissions?`)},
}

// toolKeys matches one of the words alone, or with "tools" and "list" around it.
func toolKeys(words string) *regexp.Regexp {
	return regexp.MustCompile(`^(tools?)?(` + words + `)(list(ed)?)?((mcp)?tools?(names|list)?)?$`)
}

// checkUnknown lets an AI app's own keys through, but not one that was meant to restrict.
func checkUnknown(f field) error {
	if slices.Contains(foreignKeys, f.key) {
		return nil
	}
	if fix := meantAsGuard(f); fix != "" {
		return value.Problem{What: "unknown key « " + f.key + " »", Fix: fix}
	}
	return nil
}

// meantAsGuard says how to write the restriction that a field looks like, or returns "".
func meantAsGuard(f field) string {
	if near := nearGuard(f.key); near != "" {
		return "did you mean " + near + "?"
	}
	text, _ := f.value.(string)
	if mode, err := ParseMode(text); err == nil && mode != Auto {
		return `write "mode": "` + string(mode) + `"`
	}
	if f.value == false {
		return ""
	}
	if mode, err := ParseMode(f.key); err == nil {
		return `write "mode": "` + string(mode) + `"`
	}
	for _, r := range restrictions {
		if !value.Empty(f.value) && r.keys.MatchString(value.Fold(f.key)) {
			return `write "` + r.setting + `": ["TOOL", …]`
		}
	}
	return ""
}

// nearGuard returns the restricting key that key is a misspelling of, or "".
func nearGuard(key string) string {
	var guards []string
	for _, s := range settings {
		if s.guard {
			guards = append(guards, s.names...)
		}
	}
	const stem = 3 // letters that a looser likeness must share: logFiles is not localFiles
	near, found := value.Nearest(key, guards)
	if found && (value.Typo(key, near) || strings.HasPrefix(value.Fold(key), value.Fold(near)[:stem])) {
		return near
	}
	return ""
}
