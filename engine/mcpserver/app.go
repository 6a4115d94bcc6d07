package mcpserver

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/value"
)

// A profile is how much text an AI app takes, in bytes. Apps change monthly, so
// these are data, and none of them decides anything but where text is put.
type profile struct {
	names        []string // as given to --app, then as the app calls itself
	since        string   // the app's first version with these limits
	description  int      // of one tool
	instructions int      // 0 if it ignores them
	answer       int      // above this it cuts an answer, or moves it to a file
	meta         mcp.Meta // for each tool
	// defers marks an app that shows a model only the first line of a description,
	// or of the instructions, until the model asks for more.
	defers bool
}

// alwaysLoad spares Claude Code the turn that it takes to load a deferred tool.
var alwaysLoad = mcp.Meta{"anthropic/alwaysLoad": true}

// The first profile that fits counts. What one leaves out is as in anyApp.
var profiles = []profile{
	{names: []string{"claude-code"}, since: "2.1.296", description: 4096, instructions: 4096, meta: alwaysLoad},
	{names: []string{"claude-code"}, instructions: 2048, meta: alwaysLoad},
	{names: []string{"vscode", "Visual Studio Code"}, description: upFront, answer: 8000, defers: true},
	{names: []string{"codex", "codex-mcp-client"}, description: upFront, defers: true},
	{names: []string{"gemini", "gemini-cli-mcp-client"}, instructions: upFront},
	{names: []string{"amazonq", "Q-DEV-CLI", "Q CLI Chat"}, description: upFront},
	{names: []string{"claude-desktop", "claude-ai"}},
	{names: []string{"cursor", "cursor-vscode"}, instructions: anyApp.instructions, defers: true},
	{names: []string{"windsurf", "windsurf-client"}, instructions: anyApp.instructions},
	{names: []string{"roo", "Roo-Code"}, instructions: anyApp.instructions},
	{names: []string{"lmstudio", "lmstudio-mcp-bridge"}, instructions: anyApp.instructions},
	{names: []string{"cline"}},
	{names: []string{"zed"}},
	{names: []string{"opencode"}},
	{names: []string{"qwen", "qwen-cli-mcp-client-*"}, instructions: anyApp.instructions, defers: true},
}

// anyApp holds the smallest limits that are known. Instructions are filled last,
// so an app that ignores them loses only what it can look up.
var anyApp = profile{description: 2048, instructions: 2048, answer: 24000}

// An app is the AI app at the other end, as its greeting describes it.
type app struct {
	profile
	name string
	can  connector.Abilities
}

// appOf reads a greeting of either era. flag is the value of --app.
func appOf(flag string, greeting *value.Object) app {
	meta := greeting.Obj("_meta")
	info := cmp.Or(greeting.Obj("clientInfo"), meta.Obj(mcp.MetaKeyClientInfo))
	can := cmp.Or(greeting.Obj("capabilities"), meta.Obj(mcp.MetaKeyClientCapabilities))
	ask := can.Obj("elicitation")
	a := app{profile: anyApp, name: cmp.Or(flag, value.Clip(value.OneLine(info.Str("name")), 40)), can: connector.Abilities{
		Roots: can.Obj("roots") != nil, Sampling: can.Obj("sampling") != nil,
		Forms: ask != nil && (ask.Has("form") || !ask.Has("url")), Links: ask.Has("url"),
	}}
	if pages := can.Obj("extensions").Obj(connector.PagesExtension); pages != nil {
		a.can.Pages = pages.String()
	}
	flag, _, _ = strings.Cut(flag, "/") // what follows is one of the app's own profiles
	for _, name := range []string{flag, info.Str("name")} {
		for _, p := range profiles {
			named := slices.ContainsFunc(p.names, func(known string) bool {
				return value.Fold(known) == value.Fold(name) || config.Matches([]string{known}, name)
			})
			if named && slices.Compare(versionOf(info.Str("version")), versionOf(p.since)) >= 0 {
				p.description, p.answer = cmp.Or(p.description, anyApp.description), cmp.Or(p.answer, anyApp.answer)
				a.profile = p
				if flag == "" {
					a.name = p.names[0]
				}
				return a
			}
		}
	}
	return a
}

func versionOf(text string) (numbers []int) {
	for part := range strings.SplitSeq(text, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	return numbers
}
