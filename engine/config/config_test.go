package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"mcpdelta/engine/value"
)

func homeWith(t *testing.T, data string) string {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(Path(home), []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func entry(text string) Server { return ParseServer("x", value.MustParse(text).(*value.Object)) }

const sample = `// mine
{
  "mcpServers": {
    /* café */ "a": { "command": "npx", "args": ["-y", "é",], "mode": "ask" }, // first
    "b": {
      "url": "https://b.test/mcp"
    },
  },
} // the end`

var savings = map[string]func(string) string{
	"plain":    func(s string) string { return s },
	"BOM":      func(s string) string { return "\uFEFF" + s },
	"CRLF":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"UTF-16LE": func(s string) string { return string(Encoding{true, true, unicode.LittleEndian}.Encode([]byte(s))) },
	"UTF-16BE": func(s string) string { return string(Encoding{true, true, unicode.BigEndian}.Encode([]byte(s))) },
	"no mark":  func(s string) string { return string(Encoding{false, true, unicode.LittleEndian}.Encode([]byte(s))) },
}

func TestEveryWayOfSavingReadsAndEditsAlike(t *testing.T) {
	for name, save := range savings {
		t.Run(name, func(t *testing.T) {
			home := homeWith(t, save(sample))
			c, err := Load(home)
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(c.Names(), c.Servers[0].Args, c.Servers[0].Mode, " ", c.Servers[1].Mode); got != "[a b] [-y é]ask ask-final" {
				t.Errorf("read %s", got)
			}
			err = Edit(home, func(e *Editor) error {
				if err := e.Set("a", "mode", "auto"); err != nil {
					return err
				}
				return e.Set("b", "documents", []string{"page"})
			})
			want := strings.NewReplacer(`"ask"`, `"auto"`, `/mcp"`, "/mcp\",\n      \"documents\": [\"page\"]").Replace(sample)
			if got, _ := os.ReadFile(Path(home)); err != nil || string(got) != save(want) {
				t.Errorf("edit: %v\n%s", err, got)
			}
		})
	}
}

func TestAnEmptyConfigHasNoConnectorsAndTakesOne(t *testing.T) {
	for _, home := range []string{filepath.Join(t.TempDir(), "new"), homeWith(t, ""), homeWith(t, "// later"), homeWith(t, "{}")} {
		if c, err := Load(home); err != nil || len(c.Servers) != 0 {
			t.Fatalf("%v, %v", c, err)
		}
		if err := Edit(home, func(e *Editor) error { return e.Add("a", value.Of("command", "x")) }); err != nil {
			t.Fatal(err)
		}
		if c, err := Load(home); err != nil || c.Servers[0].Command != "x" {
			t.Errorf("%v, %v", c, err)
		}
		if info, _ := os.Stat(Path(home)); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("mode %v", info.Mode())
		}
	}
}

func TestABrokenFileNamesLineAndCauseAndIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {\n\"a\": {}\n\"b\": {}}}":              "line 4: invalid character",
		"{\"mcpServers\": {\n\"a\": {\"command\": \"C:\\Users\"}}}": "line 2: a string is not valid",
		"{\n“mcpServers”: {}}":                                      "line 2: curly quotes",
		"{\n'mcpServers': {}}":                                      "line 2: a name or a value is not valid JSON",
		"{\n\"mcpServers\": {\n":                                    "line 2: the file ends too early",
		"{\n<<<<<<< HEAD\n}":                                        "line 2: a merge conflict",
		"{\n\"a\": \"caf\xe9\"}":                                    "line 2: the text is not UTF-8",
		"```json\n{}\n```":                                          "line 1: a Markdown code fence",
		"[]":                                                        "line 1: the config is not a JSON object",
		"{\n\"mcpServer\": {}}":                                     "line 2: unknown key « mcpServer » → did you mean mcpServers?",
		"{\"mcpServers\": {},\n\"mode\": \"readonly\"}":             "line 2: « mode » has no effect here",
		"{\n\"wiki\": {\"url\": \"https://w.test\"}}":               "line 2: « wiki » is outside",
		"{\"mcpServers\": {\"a\": {},\n\"a\": {}}}":                 "line 2: there are two connectors named « a »",
		"{\"mcpServers\": {},\n\"servers\": {}}":                    "line 2: connectors are listed a second time",
	} {
		home := homeWith(t, text)
		if _, err := Load(home); err == nil || !strings.Contains(err.Error(), Path(home)+", "+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
		err := Edit(home, func(e *Editor) error { return e.Add("new", value.Of("command", "x")) })
		if after, _ := os.ReadFile(Path(home)); err == nil || string(after) != text {
			t.Errorf("%q was edited", text)
		}
	}
}

func TestASlipNeverLoosensAConnector(t *testing.T) {
	for slip, want := range map[string]string{
		`"mode": "readonyl"`:                       "no mode « readonyl » → did you mean readonly?",
		`"mode": ""`:                               "no mode",
		`"mode": true`:                             "no mode",
		`"mdoe": "readonly"`:                       "did you mean mode?",
		`"modes": "ask"`:                           "did you mean mode?",
		`"access": "read-only"`:                    `write "mode": "readonly"`,
		`"readOnly": true`:                         `write "mode": "readonly"`,
		`"mode": "readonly", "Mode": "auto"`:       "given twice",
		`"disabledTool": ["rm"]`:                   "did you mean disabledTools?",
		`"blockedTools": ["rm"]`:                   `write "disabledTools"`,
		`"deny": ["rm"]`:                           `write "disabledTools"`,
		`"allowed_tools": ["get"]`:                 `enabledTools`,
		`"requireApproval": ["rm"]`:                `write "askTools"`,
		`"askTool": ["rm"]`:                        "did you mean askTools?",
		`"disabled": "yes"`:                        "must be true or false",
		`"write": ["get_or_make"]`:                 "did you mean writes?",
		`"apps": {"zed": {"disabledTool": ["x"]}}`: "unknown key « disabledTool » for the app zed",
		`"timeout": "soon"`:                        "« timeout » must be a number of seconds",
		`"parallel": 0`:                            "must be a whole number",
		`"args": "-y x"`:                           "must be a list",
		`"type": "ws"`:                             "must be stdio, http or sse",
		`"url": "https://x.test"`:                  "both a command and a url",
	} {
		c, err := Load(homeWith(t, `{"mcpServers": {"ok": {"command": "x"},`+"\n"+`"bad": {"command": "x", `+slip+`}}}`))
		if err != nil {
			t.Fatal(err)
		}
		ok, bad := c.Servers[0], c.Servers[1]
		_, err = bad.Launch()
		if ok.Problem != nil || bad.Mode != ReadOnly || err == nil || !strings.Contains(err.Error(), "line 2: bad: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: mode %s, %v; want %s", slip, bad.Mode, err, want)
		}
	}
	if s := entry(`{"command": "x", " MODE ": "Read Only"}`); s.Problem != nil || s.Mode != ReadOnly {
		t.Errorf("%+v", s)
	}
}

func TestEntriesOfEveryApp(t *testing.T) {
	work := t.TempDir()
	t.Setenv("KEY", "k3y")
	t.Setenv("EMPTY", "")
	env := "\uFEFF# note\r\nexport A=1 # one\r\nB=\"two\\nlines\"\r\nC='a # b'\r\nD=x=y#z\r\nE=\r\n"
	if err := os.WriteFile(filepath.Join(work, ".env"), []byte(env), 0o600); err != nil {
		t.Fatal(err)
	}
	type m = map[string]string
	for text, want := range map[string]Launch{
		`{"type":"stdio","command":"x","args":["${KEY}","${NONE:-d}","${EMPTY:-e}","${EMPTY}",8],"alwaysLoad":true}`: {Args: []string{"k3y", "d", "e", "", "8"}},
		`{"command":"x","args":["${workspaceFolder}${/}a","${env:KEY}","$KEY"],"cwd":"sub"}`:                         {Args: []string{filepath.Join(work, "a"), "k3y", "$KEY"}, Dir: filepath.Join(work, "sub")},
		`{"command":"x","envFile":".env","env":{"A":2,"N":null}}`:                                                    {Env: m{"A": "2", "B": "two\nlines", "C": "a # b", "D": "x=y#z", "E": ""}},
		`{"command":"x","env":{"A":"$KEY","B":"%KEY%","C":"pa$KEY","D":"$NONE"},"trust":true}`:                       {Env: m{"A": "k3y", "B": "k3y", "C": "pa$KEY", "D": "$NONE"}},
		`{"command":"x","args":["Auth:${H}"],"env":{"H":"Bearer ${KEY}"},"autoApprove":[]}`:                          {Args: []string{"Auth:Bearer k3y"}, Env: m{"H": "Bearer k3y"}},
		`{"command":"x","args":["-c","for f in *; do echo ${f}; done"]}`:                                             {Args: []string{"-c", "for f in *; do echo ${f}; done"}},
		`{"type":"local","command":["x","a"],"environment":{"A":"{env:KEY}"},"enabled":true}`:                        {Args: []string{"a"}, Env: m{"A": "k3y"}},
		`{"command":{"path":"x","args":["a"],"env":{"A":"1"}},"settings":{}}`:                                        {Args: []string{"a"}, Env: m{"A": "1"}},
		`{"transport":{"type":"stdio","command":"x","args":["a"]},"alwaysAllow":["get"]}`:                            {Args: []string{"a"}},
		`{"serverUrl":"https://h.test/${KEY}"}`:                                                                      {Transport: HTTP, URL: "https://h.test/k3y"},
		`{"type":"streamableHttp","httpUrl":"https://h.test","headers":{"A":"Bearer $KEY"}}`:                         {Transport: HTTP, URL: "https://h.test", Headers: m{"A": "Bearer k3y"}},
		`{"transport":"sse","url":"http://h.test/sse"}`:                                                              {Transport: SSE, URL: "http://h.test/sse"},
		`{"url":"https://h.test","bearer_token_env_var":"KEY","env_http_headers":{"X":"KEY"}}`:                       {Transport: HTTP, URL: "https://h.test", Headers: m{"Authorization": "Bearer k3y", "X": "k3y"}},
	} {
		if want.URL == "" {
			want.Transport, want.Command = Stdio, "x"
		}
		got, err := entry(text).Launch(work)
		if got.Filled = nil; err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s\n got %+v, %v\nwant %+v", text, got, err, want)
		}
	}
}

func TestWhatCannotBeFilledInIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`{"command":"x","args":["${NO_SUCH_ROOT}/data"]}`: "the variable NO_SUCH_ROOT is not set",
		`{"command":"x","env":{"T":"${input:token}"}}`:    "only the AI app can prompt",
		`{"command":"x","envFile":"missing.env"}`:         "missing.env",
		`{"url":"wiki.test/mcp"}`:                         "not a web address",
	} {
		if _, err := entry(text).Launch(t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestQuoteSurvivesLaunch(t *testing.T) {
	t.Setenv("KEY", "k3y")
	for _, text := range []string{"${KEY}", "a $KEY %KEY% {env:KEY}", "$${KEY}", "${$}", "${{}", "${KEY:-$KEY}", "${%KEY%}", "{env:$KEY}", "%KEY%KEY%", "100% $5"} {
		s := ParseServer("x", value.Of("command", "x", "args", []string{Quote(text)}, "env", value.Of("A", Quote(text))))
		if l, err := s.Launch(); err != nil || l.Args[0] != text || l.Env["A"] != text || len(s.Variables()) > 0 {
			t.Errorf("%q, quoted %q, came back as %q and %q, %v", text, Quote(text), l.Args, l.Env, err)
		}
	}
	if got := entry(`{"command":"${B}","args":["${OWN}"],"env":{"OWN":"${A:-x}"}}`).Variables(); !reflect.DeepEqual(got, []string{"A", "B"}) {
		t.Error(got)
	}
}

func TestTimeouts(t *testing.T) {
	for text, want := range map[string]time.Duration{"0.5": 500 * time.Millisecond, `"30"`: 30 * time.Second, "3600": time.Hour, "60000": time.Minute} {
		if got := entry(`{"command":"x","timeout":` + text + `}`).Timeout; got != want {
			t.Errorf("%s gave %v", text, got)
		}
	}
}

func TestLocalFilesAreOnUnlessTurnedOff(t *testing.T) {
	for keys, want := range map[string]bool{``: false, `,"localFiles":true`: false, `,"localFiles":false`: true} {
		if s := entry(`{"command":"x"` + keys + `}`); s.Problem != nil || s.NoLocalFiles != want {
			t.Errorf("%s: NoLocalFiles is %v, %v", keys, s.NoLocalFiles, s.Problem)
		}
	}
}

func TestWhatEachAppSees(t *testing.T) {
	shop, blog := t.TempDir(), t.TempDir()
	s := ParseServer("x", value.Of("command", "x", "disabledTools", []string{"drop_*"}, "apps", value.Of(
		"cursor", value.Of("exceptProjects", []string{blog}),
		"claude-code", value.Of("projects", []string{shop}, "enabledTools", []string{"get", "drop_all"}))))
	for _, c := range []struct{ app, dir, want string }{
		{"cursor", shop, "get put"},
		{"cursor", blog, "unseen"},
		{"claude-code", filepath.Join(shop, "src"), "get"},
		{"claude-code", shop + "-old", "unseen"},
		{"zed", shop, "unseen"},
	} {
		got := []string{"unseen"}
		if mine, seen := s.ForApp(c.app, c.dir); seen {
			got = nil
			for _, tool := range []string{"get", "put", "drop_all"} {
				if mine.Offers(tool) {
					got = append(got, tool)
				}
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s in %s: %v, want %s", c.app, c.dir, got, c.want)
		}
	}
}

func TestAWildcardHidesToolsWithASlashInTheirName(t *testing.T) {
	for _, pattern := range []string{"*", "*delete*", "repo/*", "repo/files/delete"} {
		if s := ParseServer("a", value.Of("command", "x", "disabledTools", pattern)); s.Offers("repo/files/delete") {
			t.Errorf("%s leaves it offered", pattern)
		}
	}
}

func TestAPersonReachesAProjectsConnectorWhereItsAppDoes(t *testing.T) {
	shop, elsewhere := t.TempDir(), t.TempDir()
	inside := filepath.Join(shop, "src")
	tied := ParseServer("x", value.Of("command", "x", "projects", []string{shop}))
	mixed := ParseServer("x", value.Of("command", "x", "apps", value.Of("cursor", &value.Object{}, "zed", value.Of("projects", []string{shop}))))
	zed, _ := mixed.ForApp("zed", inside)
	cursor, _ := mixed.ForApp("cursor", inside)
	for i, c := range []struct {
		s          Server
		from, want string
	}{{tied, inside, shop}, {tied, elsewhere, shop}, {zed, inside, shop}, {mixed, inside, shop}, {cursor, inside, ""}, {mixed, elsewhere, ""}} {
		if l, err := c.s.Launch(c.from); err != nil || l.Dir != c.want {
			t.Errorf("%d: starts in %q, want %q; %v", i, l.Dir, c.want, err)
		}
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "connectors.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```jsonc")
	example, _, _ = strings.Cut(example, "```")
	c, err := Load(homeWith(t, example))
	if err != nil || len(c.Servers) != 2 || c.Servers[0].Problem != nil || c.Servers[1].Problem != nil {
		t.Errorf("%+v, %v", c, err)
	}
	slipped, err := Load(homeWith(t, strings.Replace(strings.TrimSpace(example), `"mode"`, `"mdoe"`, 1)))
	if err != nil {
		t.Fatal(err)
	}
	if _, fault, _ := strings.Cut(fmt.Sprint(slipped.Servers[0].Problem), "config.json"); fault == "" || !strings.Contains(string(manual), "config.json"+fault) {
		t.Errorf("the manual does not give the error %v", slipped.Servers[0].Problem)
	}
	for _, s := range settings {
		for _, name := range s.names {
			if !strings.Contains(string(manual), "`"+name) {
				t.Errorf("the manual leaves out %s", name)
			}
		}
	}
}

func TestEditsAtOnceAllLand(t *testing.T) {
	home := homeWith(t, sample)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if err := Edit(home, func(e *Editor) error { return e.Add(fmt.Sprint("n", i), value.Of("command", "x")) }); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if c, err := Load(home); err != nil || len(c.Servers) != 10 {
		t.Errorf("%v, %v", c, err)
	}
}

func TestAFailedEditWritesNothingAndALinkStaysALink(t *testing.T) {
	home, dotfiles := t.TempDir(), homeWith(t, sample)
	if err := os.Symlink(Path(dotfiles), Path(home)); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	err := Edit(home, func(e *Editor) error {
		_ = e.Remove("a")
		return e.Remove("bb")
	})
	if got, _ := os.ReadFile(Path(dotfiles)); err == nil || !strings.Contains(err.Error(), "did you mean b?") || string(got) != sample {
		t.Fatalf("%v\n%s", err, got)
	}
	if err := Edit(home, func(e *Editor) error { return e.Remove("a") }); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(Path(dotfiles)); strings.Contains(string(got), "npx") || !strings.Contains(string(got), "// first") {
		t.Errorf("%s", got)
	}
}
