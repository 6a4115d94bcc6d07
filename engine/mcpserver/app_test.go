package mcpserver

import (
	"testing"

	"mcpdelta/engine/value"
)

func TestAnAppGoesByOneNameWithOrWithoutTheFlag(t *testing.T) {
	for own, want := range map[string]string{
		"claude-ai": "claude-desktop", "Claude Code": "claude-code", "cursor-vscode": "cursor", "Visual Studio Code": "vscode",
		"windsurf-client": "windsurf", "gemini-cli-mcp-client": "gemini", "Cline": "cline", "Roo Code": "roo",
		"lmstudio-mcp-bridge": "lmstudio", "Q-DEV-CLI": "amazonq", "codex-mcp-client": "codex", "Zed": "zed", "My App": "My App",
	} {
		if got := appOf("", value.Of("clientInfo", value.Of("name", own))).name; got != want {
			t.Errorf("%s goes by %s, want %s", own, got, want)
		}
	}
}
