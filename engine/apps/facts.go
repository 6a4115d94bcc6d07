package apps

import (
	"regexp"
	"strings"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// known holds each app's facts, as its makers' docs or source gave them in late 2026.
var known = []*app{
	{
		name: "claude-desktop", title: "Claude Desktop",
		places: []place{{main: true, key: mcpServers, paths: []string{
			"{local}/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
			"{config}/Claude/claude_desktop_config.json",
		}}},
		rules:  desktopRules,
		unseen: "the permissions of single tools in its settings",
		caveat: "Quit Claude Desktop first: while it runs, it may write its old settings back.",
	},
	{
		name: "claude-code", title: "Claude Code",
		places: []place{
			{main: true, paths: []string{claudeState}, key: mcpServers, ownKeys: typeStdio},
			{paths: []string{"{project}/.mcp.json"}, key: mcpServers, ownKeys: typeStdio},
			{paths: []string{claudeState}, key: []string{"projects", "*", "mcpServers"}, ownKeys: typeStdio},
		},
		rules: claudeRules, lists: claudeLists, prefix: "mcp__%s__",
		plugins: claudePlugins, pluginRules: claudePluginRules,
		unseen: "the flags that it is started with, such as --disallowedTools",
		variables: notation{
			pattern: shellStyle, forward: "${%s:-}",
			withheld: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "NPM_TOKEN"},
		},
		timeout: time.Millisecond, ignores: []string{"cwd"},
	},
	{
		name: "cursor", title: "Cursor",
		places: []place{
			{main: true, paths: []string{"{home}/.cursor/mcp.json"}, key: mcpServers},
			{paths: []string{"{project}/.cursor/mcp.json"}, key: mcpServers},
		},
		rules: cursorRules, prefix: "MCP:",
		plugins: cursorPlugins, pluginRules: cursorPluginRules,
		variables: notation{pattern: anyOf(envStyle, editorStyle), forward: "${env:%s}", workspace: "${workspaceFolder}"},
		unseen:    "the switches of its settings page, which it keeps in a database, and your team's rules",
	},
	{
		name: "vscode", title: "VS Code",
		places: []place{
			{paths: []string{"{config}/Code*/User/settings.json"}, key: []string{"mcp", "servers"}, ownKeys: typeStdio},
			{main: true, paths: []string{"{config}/Code*/User/mcp.json"}, key: servers, ownKeys: typeStdio},
			{main: true, paths: []string{"{config}/VSCodium/User/mcp.json"}, key: servers, ownKeys: typeStdio},
			{
				paths: []string{"{config}/Code*/User/profiles/*/mcp.json"}, key: servers, ownKeys: typeStdio,
				profile: regexp.MustCompile(`([^/]+)/mcp\.json$`), ownName: "mcpdelta-profile",
			},
			{
				paths: []string{"{COPILOT_HOME:.copilot}/mcp-config.json"}, key: mcpServers,
				ownKeys:   value.Of("type", "stdio", "tools", []string{"*"}),
				variables: &notation{pattern: shellStyle, forward: "${%s:-}"},
				renames:   map[string]string{"tools": "enabledTools"},
			},
			{paths: []string{"{project}/.vscode/mcp.json"}, key: servers, ownKeys: typeStdio},
		},
		variables: notation{pattern: anyOf(envStyle, editorStyle, `\$\{(?:\w+:[^}]*|[a-z]\w*)\}`), forward: "${env:%s}"},
		rules:     vscodeRules, lists: vscodeLists,
		unseen: "the choices in its tool picker and its list of servers, which it keeps in a database, and its plugins' hooks",
	},
	{
		name: "windsurf", title: "Windsurf",
		places: []place{
			{main: true, paths: []string{"{home}/.codeium/windsurf/mcp_config.json"}, key: mcpServers},
			{main: true, paths: []string{"{xdg}/devin/mcp_config.json"}, key: mcpServers},
			{paths: []string{"{project}/.devin/mcp_config.json"}, key: mcpServers},
			{paths: []string{"{project}/.devin/mcp_config.local.json"}, key: mcpServers},
		},
		rules:     windsurfRules,
		unseen:    "your team's rules",
		variables: notation{pattern: anyOf(envStyle, `\$\{(?P<editor>file:[^}]+)\}`), forward: "${env:%s}"},
	},
	{
		name: "gemini", title: "Gemini CLI",
		places: []place{
			{main: true, paths: []string{geminiSettings}, key: mcpServers},
			{paths: []string{"{project}/.gemini/settings.json"}, key: mcpServers},
		},
		rules: geminiRules, lists: geminiLists, prefix: "mcp_%s_", allowMayWin: true,
		plugins: extensionsIn(geminiHome, ".gemini-extension-install.json"), pluginRules: geminiPluginRules,
		unseen:    "the flags that it is started with, such as --allowed-mcp-server-names and --policy",
		variables: geminiVariables,
		timeout:   time.Millisecond,
	},
	{
		name: "cline", title: "Cline",
		places: []place{
			{main: true, paths: []string{"{config}/*/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"}, key: mcpServers},
			{main: true, paths: []string{"{home}/.cline/data/settings/cline_mcp_settings.json"}, key: mcpServers},
		},
		variables: notation{pattern: anyOf(envStyle), forward: "${env:%s}"},
		timeout:   time.Second, untyped: config.SSE,
		rules: clineRules,
	},
	{
		name: "roo", title: "Roo Code",
		places: []place{
			{main: true, paths: []string{"{config}/*/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"}, key: mcpServers},
			{paths: []string{"{project}/.roo/mcp.json"}, key: mcpServers},
		},
		variables: notation{pattern: anyOf(envStyle, `\$\{(?P<editor>workspaceFolder)\}`), forward: "${env:%s}"},
		timeout:   time.Second,
	},
	{
		name: "lmstudio", title: "LM Studio",
		places: []place{{main: true, key: mcpServers, paths: []string{
			"{@.lmstudio-home-pointer}/mcp.json", "{home}/.lmstudio/mcp.json", "{home}/.cache/lm-studio/mcp.json",
		}}},
		timeout: time.Millisecond,
		unseen:  "the switches of single tools in its chats",
	},
	{
		name: "amazonq", title: "Amazon Q",
		places: []place{
			{main: true, paths: []string{"{home}/.aws/amazonq/mcp.json"}, key: mcpServers},
			{paths: []string{"{home}/.aws/amazonq/default.json"}, key: mcpServers, admits: agentTools},
			{paths: []string{"{home}/.aws/amazonq/agents/default.json"}, key: mcpServers, admits: agentTools},
			agentsIn("{home}/.aws/amazonq/cli-agents/*.json"),
			{paths: []string{"{project}/.amazonq/mcp.json"}, key: mcpServers},
			{paths: []string{"{project}/.amazonq/agents/default.json"}, key: mcpServers, admits: agentTools},
			agentsIn("{project}/.amazonq/cli-agents/*.json"),
		},
		rules:     amazonRules,
		variables: notation{pattern: anyOf(envStyle), forward: "${env:%s}", in: []string{"env", "headers"}},
		timeout:   time.Millisecond,
	},
	{
		name: "codex", title: "Codex",
		places: []place{
			{main: true, paths: []string{codexConfig}, key: []string{"mcp_servers"}},
			{paths: []string{"{project}/.codex/config.toml"}, key: []string{"mcp_servers"}, trusts: codexTrusts},
		},
		rules: codexRules, lists: codexLists, prefix: "mcp__%s__", merges: true, inherits: []string{"required"},
		plugins: codexPlugins, pluginRules: codexPluginRules,
		unseen:    "the flags that it is started with, such as -c",
		variables: notation{list: "env_vars"},
	},
	{
		name: "zed", title: "Zed",
		places: []place{
			{main: true, paths: []string{"{xdg}/zed/settings.json"}, key: contextServers, on: []string{"linux", "darwin"}},
			{main: true, paths: []string{"{config}/Zed/settings.json"}, key: contextServers, on: []string{"windows"}},
			{paths: []string{"{project}/.zed/settings.json"}, key: contextServers},
		},
		rules:   zedRules,
		timeout: time.Second,
	},
	{
		name: "opencode", title: "opencode",
		places: opencodePlaces(),
		rules:  opencodeSettings, prefix: "%s_", merges: true, allowMayWin: true, oneLine: true,
		unseen: "the hooks of its plugins from npm, and the variables that it is started with, such as OPENCODE_PERMISSION",
		variables: notation{
			pattern: anyOf(`\{env:(?P<name>[A-Za-z_]\w*)\}`, `\{(?P<editor>file:[~/][^}]*)\}`, `\{file:[^}]+\}`),
			forward: "{env:%s}", env: "environment",
		},
		timeout: time.Millisecond,
	},
	{
		name: "qwen", title: "Qwen Code",
		places: []place{
			{main: true, paths: []string{qwenHome + "/settings.json"}, key: mcpServers},
			{paths: []string{"{project}/.qwen/settings.json"}, key: mcpServers, trusts: qwenTrusts},
		},
		rules: qwenRules, lists: qwenLists, prefix: "mcp__%s__",
		plugins: extensionsIn(qwenHome, ".qwen-extension-install.json"), pluginRules: qwenPluginRules,
		unseen:    "the flags that it is started with, such as --exclude-tools",
		variables: geminiVariables,
		timeout:   time.Millisecond,
	},
}

// blockers are the keys of an entry that only an app can honour, and why.
var blockers = map[string]string{
	"headersHelper":       "the app runs a helper to get its headers",
	"http_headers_helper": "the app runs a helper to get its headers",
	"authProviderType":    "the app signs in for it",
	"sandboxEnabled":      "the app runs it in a sandbox",
	"remote":              "the app runs it on another machine",
}

const (
	claudeState    = "{CLAUDE_CONFIG_DIR:.}/.claude.json"
	claudeHome     = "{CLAUDE_CONFIG_DIR:.claude}"
	codexHome      = "{CODEX_HOME:.codex}"
	codexConfig    = codexHome + "/config.toml"
	geminiHome     = "{GEMINI_CLI_HOME:.}/.gemini"
	geminiSettings = geminiHome + "/settings.json"
	opencodeHome   = "{XDG_CONFIG_HOME:.config}/opencode"
	qwenHome       = "{QWEN_HOME:.qwen}"

	envStyle    = `\$\{env:(?P<name>[A-Za-z_]\w*)\}`
	editorStyle = `\$\{(?P<editor>userHome|workspaceFolder|workspaceRoot|workspaceFolderBasename|pathSeparator|/)\}`
)

var (
	mcpServers     = []string{"mcpServers"}
	servers        = []string{"servers"}
	contextServers = []string{"context_servers"}
	typeStdio      = value.Of("type", "stdio")
	agentTools     = &admission{key: []string{"tools"}, prefix: "@"}

	shellStyle = anyOf(`\$\{(?P<name>[A-Za-z_]\w*)(?P<fallback>:-[^}]*)?\}`)

	geminiVariables = notation{
		pattern: anyOf(shellStyle.String(), `\$(?P<name>[A-Za-z_]\w*)`), forward: "${%s}",
		windows: `%(?P<name>[A-Za-z_]\w*)%`,
	}
)

// allowKeys are the keys of an entry that spare a person the app's question.
var allowKeys = []string{"autoApprove", "alwaysAllow", "trust"}

var opencodeFiles = []string{
	opencodeHome + "/config.json", opencodeHome + "/opencode.json", opencodeHome + "/opencode.jsonc", "{$OPENCODE_CONFIG}",
	"{project}/opencode.json", "{project}/opencode.jsonc", "{project}/.opencode/opencode.json", "{project}/.opencode/opencode.jsonc",
	"{$OPENCODE_CONFIG_DIR}/opencode.json", "{$OPENCODE_CONFIG_DIR}/opencode.jsonc",
}

func opencodePlaces() (places []place) {
	for _, path := range opencodeFiles {
		main := strings.HasPrefix(path, opencodeHome+"/opencode.")
		places = append(places, place{main: main, paths: []string{path}, key: []string{"mcp"}, ownKeys: value.Of("type", "local")})
	}
	return places
}

// agentsIn gives each agent a viewer and an own entry apart, since an agent
// has its own servers on top of the app's.
func agentsIn(path string) place {
	return place{
		paths: []string{path}, key: mcpServers, admits: agentTools,
		profile: regexp.MustCompile(`([^/]+)\.json$`), ownName: "mcpdelta_agent",
	}
}
