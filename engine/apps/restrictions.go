package apps

import (
	"regexp"
	"slices"
)

// This file says where each app keeps its rules, as facts.go does for its servers.

// adminFolders are where an administrator's settings are, by system.
var adminFolders = map[string]map[string]string{
	"claude":   {"linux": "/etc/claude-code", "darwin": "/Library/Application Support/ClaudeCode", "windows": "C:/Program Files/ClaudeCode"},
	"profiles": {"darwin": "/Library/Managed Preferences"},
	"codex":    {"linux": "/etc/codex", "darwin": "/etc/codex", "windows": "C:/ProgramData/OpenAI/Codex"},
	"cursor":   {"linux": "/etc/cursor", "darwin": "/Library/Application Support/Cursor", "windows": "C:/ProgramData/Cursor"},
	"gemini":   {"linux": "/etc/gemini-cli", "darwin": "/Library/Application Support/GeminiCli", "windows": "C:/ProgramData/gemini-cli"},
	"qwen":     {"linux": "/etc/qwen-code", "darwin": "/Library/Application Support/QwenCode", "windows": "C:/ProgramData/qwen-code"},
	"opencode": {"linux": "/etc/opencode", "darwin": "/Library/Application Support/opencode", "windows": "C:/ProgramData/opencode"},
}

var (
	serverName = regexp.MustCompile(`(?P<server>.+)`)
	// permission matches mcp__SERVER, mcp__SERVER__TOOL and patterns of them.
	permission = regexp.MustCompile(`^(?:mcp__(?P<server>(?:[^_(]|_[^_(])+)|(?P<qualified>[^(]+))(?:\(\*?\)|(?P<condition>\(.*))?$`)
	shownName  = regexp.MustCompile(`^(?P<qualified>[^(]+)(?P<condition>\(.*)?$`)
	bareName   = regexp.MustCompile(`^(?P<tool>[^(*]+)$`)
	agentItem  = regexp.MustCompile(`^(?:\*|@(?P<server>[^/]+)(?:/(?P<tool>.+))?)$`)
	zedTool    = regexp.MustCompile(`^mcp:(?P<server>.+?):(?P<tool>.+)$`)
)

func at(key ...string) []string { return key }

// in gives each of the rules to each of the files.
func in(paths []string, rules ...rule) (placed []rule) {
	for _, path := range paths {
		for _, r := range rules {
			r.path = path
			placed = append(placed, r)
		}
	}
	return placed
}

func listsIn(paths []string, lists ...allowList) (placed []allowList) {
	for _, path := range paths {
		for _, l := range lists {
			l.path = path
			l.joined = l.joined && !isAdmins(path)
			placed = append(placed, l)
		}
	}
	return placed
}

// permissionsAndHooks is Claude Code's notation, which Qwen Code shares.
var permissionsAndHooks = append([]rule{
	{key: at("permissions", "deny"), read: texts(denies, permission)},
	{key: at("permissions", "ask"), read: texts(asks, permission)},
	{key: at("permissions", "allow"), read: texts(allows, permission)},
}, toolHooks...)

var toolHooks = []rule{
	{key: at("hooks", "PreToolUse"), read: hooks(weighs, true)},
	{key: at("hooks", "PermissionRequest"), read: hooks(watches, true)},
	{key: at("hooks", "PostToolUse"), read: hooks(watches, true)},
}

// definitions is for a file whose servers override, or add to, the user's of the same names.
func definitions(key ...string) rule { return rule{key: key, read: keys(needs, serverName)} }

var (
	claudeUsers  = at(claudeHome+"/settings.json", "{project}/.claude/settings.json", "{project}/.claude/settings.local.json")
	claudeAdmins = at(
		"{admin claude}/managed-settings.json", "{admin claude}/managed-settings.d/*.json",
		"{admin profiles}/com.anthropic.claudecode.plist", "{admin CLAUDE_CONFIG_DIR:.claude}/remote-settings.json",
	)
	claudeSettings = slices.Concat(claudeUsers, claudeAdmins)

	claudeRules = slices.Concat(
		in(claudeSettings, permissionsAndHooks...),
		in(claudeSettings,
			rule{key: at("deniedMcpServers"), read: serverItems(denies)},
			rule{key: at("disabledMcpjsonServers"), read: texts(rejects, serverName)}),
		in(at(claudeState),
			rule{key: at("projects", "*", "disabledMcpServers"), read: texts(denies, serverName)},
			rule{key: at("projects", "*", "disabledMcpjsonServers"), read: texts(rejects, serverName)}),
		in(at("{admin claude}/managed-mcp.json"), rule{read: everyServer(denies)}),
		in(at(claudeHome+"/agents/*.md", "{project}/.claude/agents/*.md"), rule{key: at(headKey), read: frontMatter(permission)}),
	)
	claudeLists = slices.Concat(
		listsIn(claudeSettings, allowList{key: at("allowedMcpServers"), detailed: true, joined: true}),
		listsIn(claudeUsers, agreedTo("enabledMcpjsonServers"), agreedTo("enableAllProjectMcpServers")),
		listsIn(at(claudeState), agreedTo("projects", "*", "enabledMcpjsonServers")),
	)
)

func agreedTo(key ...string) allowList {
	return allowList{key: key, joined: true, emptyIsUnset: true, projectFiles: true}
}

var cursorRules = in(
	at("{home}/.cursor/hooks.json", "{project}/.cursor/hooks.json", "{admin cursor}/hooks.json"),
	rule{key: at("hooks", "beforeMCPExecution"), read: whenSet(weighs)},
)

var (
	geminiAdmins = at(
		"{admin gemini}/settings.json", "{admin gemini}/system-defaults.json",
		"{admin $GEMINI_CLI_SYSTEM_SETTINGS_PATH}", "{admin $GEMINI_CLI_SYSTEM_DEFAULTS_PATH}",
	)
	geminiFiles = append(at(geminiSettings, "{project}/.gemini/settings.json"), geminiAdmins...)

	geminiRules = slices.Concat(
		in(geminiFiles,
			rule{key: at("mcp", "excluded"), read: texts(denies, serverName)},
			rule{key: at("tools", "exclude"), read: texts(denies, shownName)},
			rule{key: at("tools", "exclude"), read: texts(denies, bareName)},
			rule{key: at("tools", "confirmationRequired"), read: texts(asks, shownName)},
			rule{key: at("tools", "allowed"), read: texts(allows, shownName)},
			rule{key: at("tools", "core"), read: whenSet(denies)}, // every tool that it does not list
			rule{key: at("hooks", "BeforeTool"), read: hooks(weighs, false)},
			rule{key: at("hooks", "AfterTool"), read: hooks(watches, false)},
			rule{key: at("policyPaths"), read: geminiPolicy, follows: true},
			rule{key: at("adminPolicyPaths"), read: geminiPolicy, follows: true}),
		in(geminiAdmins, definitions("mcpServers")),
		in(at(geminiHome+"/policies/*.toml", "{project}/.gemini/policies/*.toml", "{admin gemini}/policies/*.toml"), rule{read: geminiPolicy}),
		in(at(geminiHome+"/mcp-server-enablement.json"), rule{read: members("enabled", serverName)}),
		in(at(geminiHome+"/agents/*.md", "{project}/.gemini/agents/*.md"), rule{key: at(headKey), read: frontMatter(shownName)}),
	)
	geminiLists = listsIn(geminiFiles, allowList{key: at("mcp", "allowed"), emptyIsUnset: true})
)

var (
	qwenAdmins = at(
		"{admin qwen}/settings.json", "{admin qwen}/system-defaults.json",
		"{admin $QWEN_CODE_SYSTEM_SETTINGS_PATH}", "{admin $QWEN_CODE_SYSTEM_DEFAULTS_PATH}",
	)
	qwenFiles = append(at(qwenHome+"/settings.json", "{project}/.qwen/settings.json"), qwenAdmins...)

	qwenRules = slices.Concat(
		in(qwenFiles, permissionsAndHooks...),
		in(qwenFiles,
			rule{key: at("mcp", "excluded"), read: texts(denies, serverName)},
			rule{key: at("tools", "exclude"), read: texts(denies, permission)},
			rule{key: at("tools", "disabled"), read: texts(denies, permission)},
			rule{key: at("tools", "allowed"), read: texts(allows, permission)}),
		in(qwenAdmins, definitions("mcpServers")),
		in(at(qwenHome+"/agents/*.md", "{project}/.qwen/agents/*.md"), rule{key: at(headKey), read: frontMatter(permission)}),
	)
	qwenLists = listsIn(qwenFiles, allowList{key: at("mcp", "allowed")})
)

var (
	codexAdmins = at("{admin codex}/config.toml", "{admin codex}/managed_config.toml", "{admin CODEX_HOME:.codex}/managed_config.toml")

	codexRules = slices.Concat(
		in(append(at(
			codexConfig, codexHome+"/hooks.json", "{project}/.codex/config.toml", "{project}/.codex/hooks.json",
			codexRequirements, "{admin profiles}/com.openai.codex.plist",
		), codexAdmins...), toolHooks...),
		in(append(at(codexHome+"/*.config.toml"), codexAdmins...), definitions("mcp_servers")),
	)
	codexLists = listsIn(at(codexRequirements), allowList{key: at("mcp_servers")})
)

const codexRequirements = "{admin codex}/requirements.toml"

var (
	opencodeAdmins = at("{admin opencode}/opencode.json*", "{admin profiles}/ai.opencode.managed.plist")
	opencodeAgents = at(opencodeHome+"/agent*/*.md", "{project}/.opencode/agent*/*.md")

	opencodeSettings = slices.Concat(
		in(slices.Concat(opencodeFiles, opencodeAdmins), rule{read: opencodeRules}),
		in(opencodeAdmins, definitions("mcp")),
		in(opencodeAgents, rule{key: at(headKey), read: frontMatter(shownName)}),
	)
)

var amazonRules = in(
	at(
		"{home}/.aws/amazonq/default.json", "{home}/.aws/amazonq/agents/default.json", "{home}/.aws/amazonq/cli-agents/*.json",
		"{project}/.amazonq/agents/default.json", "{project}/.amazonq/cli-agents/*.json",
	),
	rule{key: agentTools.key, read: texts(picks, regexp.MustCompile(`^@(?P<server>[^/]+)`))},
	rule{key: at("allowedTools"), read: texts(allows, agentItem)},
	rule{key: at("hooks", "preToolUse"), read: agentHooks},
)

var zedRules = in(
	at("{xdg}/zed/settings.json", "{config}/Zed/settings.json"),
	rule{key: at("agent", "tool_permissions"), read: members("default", zedTool)},
	rule{key: at("agent", "tool_permissions", "tools"), read: members("default", zedTool)},
	rule{key: at("agent", "profiles"), read: zedProfiles},
)
