package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestARestrictionThatJustMissesAToolIsAnError(t *testing.T) {
	tools := []string{"get_note", "create_note", "update_note", "delete_note"}
	for written, misses := range map[string]bool{
		"update_note": false, "delete_*": false, "*": false, "archive_note": false, "drop_*": false, "list_notes": false,
		"Update_Note": true, "update_note ": true, "updat_note": true, "update-note": true, "update_note, delete_note": true,
		"mcp__x__update_note": true, "x.update_note": true, "Delete*": true, "delete_.*": true, "update_note|delete_note": true,
	} {
		for _, key := range []string{"disabledTools", "askTools", "enabledTools"} {
			err := ParseServer("x", value.Of("command", "x", key, []string{written})).CheckTools(tools)
			if (err != nil) != misses || misses && !strings.Contains(err.Error(), "in "+key+" names none of its tools → did you mean") {
				t.Errorf("%q in %s: %v", written, key, err)
			}
		}
	}
}

func TestWhichToolsAsk(t *testing.T) {
	for keys, want := range map[string]string{
		`"askTools": ["p*"]`:                                "put",
		`"apps": {"zed": {"askTools": ["get"]}}`:            "get",
		`"tools": {"put": {"approval_mode": "prompt"}}`:     "put",
		`"tools": {"put": {"approval_mode": "approve"}}`:    "",
		`"default_tools_approval_mode": "prompt"`:           "get put",
		`"apps": {"zed": {}, "roo": {"askTools": ["get"]}}`: "",
	} {
		s, _ := entry(`{"command": "x", ` + keys + `}`).ForApp("zed")
		asked := slices.DeleteFunc([]string{"get", "put"}, func(tool string) bool { return !s.Asks(tool) })
		if got := strings.Join(asked, " "); got != want || s.Problem != nil {
			t.Errorf("%s: %q ask, want %q (%v)", keys, got, want, s.Problem)
		}
	}
}

func TestAVariableOfOneConnectorIsKeptFromTheOthers(t *testing.T) {
	t.Setenv("BANK_TOKEN", "secret")
	c, err := Load(homeWith(t, `{"mcpServers": {
		"bank": {"url": "https://bank.test", "headers": {"Authorization": "${BANK_TOKEN}", "X": "${PATH}"}},
		"plain": {"command": "x"},
		"uses": {"command": "x", "env": {"T": "${BANK_TOKEN}"}},
		"inherits": {"command": "x", "env_vars": [{"name": "BANK_TOKEN", "source": "local"}]},
		"docker": {"command": "docker", "args": ["run", "-e", "BANK_TOKEN"]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range c.Servers[1:] {
		l, err := s.Launch()
		got = append(got, fmt.Sprint(s.Name, l.Withheld, err))
	}
	if want := "plain[BANK_TOKEN] <nil>, uses[] <nil>, inherits[] <nil>, docker[] <nil>"; strings.Join(got, ", ") != want {
		t.Errorf("withheld: %v", got)
	}
}

func TestAnEnvFileWithAnyLineEnds(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, ".env"), []byte("A=1"+end+"# note"+end+"B=2"+end), 0o600); err != nil {
			t.Fatal(err)
		}
		if l, err := entry(`{"command": "x", "envFile": ".env"}`).Launch(dir); err != nil || fmt.Sprint(l.Env) != "map[A:1 B:2]" {
			t.Errorf("%q: %v, %v", end, l.Env, err)
		}
	}
}

func TestAVariableStaysWithheldAfterItsConnectorHasGone(t *testing.T) {
	t.Setenv("BANK_TOKEN", "secret")
	home := homeWith(t, `{"mcpServers": {
		"bank": {"command": "x", "env": {"BANK_TOKEN": "${BANK_TOKEN}"}},
		"plain": {"command": "x"}}}`)
	err := Edit(home, func(e *Editor) error { return e.Remove("bank") })
	if err != nil {
		t.Fatal(err)
	}
	err = Edit(home, func(e *Editor) error {
		return e.Add("heir", value.Of("command", "x", "env_vars", []string{"BANK_TOKEN"}))
	})
	withheld := func() (got string) {
		c, loadErr := Load(home)
		if err != nil || loadErr != nil {
			t.Fatal(err, loadErr)
		}
		for _, s := range c.Servers {
			l, _ := s.Launch()
			got += fmt.Sprint(s.Name, l.Withheld)
		}
		return got
	}
	if got := withheld(); got != "plain[BANK_TOKEN]heir[]" {
		t.Errorf("withheld: %s", got)
	}
	err = os.WriteFile(Path(home), []byte(`{"mcpServers": {"plain": {"command": "x"}}}`), 0o600)
	if got := withheld(); got != "plain[BANK_TOKEN]" {
		t.Errorf("after an edit by hand: %s", got)
	}
}
