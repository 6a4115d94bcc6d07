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
	"windsurf": {"linux": "/etc/windsurf", "darwin": "/Library/Application Support/Windsurf", "windows": "C:/ProgramData/Windsurf"},
	"devin":    {"linux": "/etc/devin", "darwin": "/Library/Application Support/Devin", "windows": "C:/ProgramData/Devin"},
	"vscode":   {"linux": "/etc/vscode"},
	"copilot":  {"linux": "/etc/github-copilot", "darwin": "/Library/Application Support/GitHubCopilot", "windows": "C:/Program Files/GitHubCopilot"},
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
	cursorTool = regexp.MustCompile(`^Mcp\((?P<server>[^:)]+)(?::(?P<tool>.+))?\)$`)

	slashed       = regexp.MustCompile(`^(?P<server>[^/]+)/(?P<tool>.+)$`)
	slashedOrBare = regexp.MustCompile(`^(?:(?P<server>[^/]+)/)?(?P<tool>.+)$`)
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

// managed returns the property lists of a preference domain, the machine's and each user's.
func managed(domain string) []string {
	return at("{admin profiles}/"+domain+".plist", "{admin profiles}/*/"+domain+".plist")
}

// under moves rules into the value of that name, where a policy holds a whole file.
func under(name string, rules ...rule) (moved []rule) {
	for _, r := range rules {
		r.key = append(at(name), r.key...)
		moved = append(moved, r)
	}
	return moved
}

// agents is for the Markdown files of agents, whose tools are named as pattern has it.
func agents(pattern *regexp.Regexp) rule { return rule{read: frontMatter(pattern), asText: true} }

// pluginHooks is for the hooks of a plugin: in their usual file, and in or by its manifest.
func pluginHooks(events []rule, manifests ...string) []rule {
	read := hookEvents(events)
	return append(in(manifests, rule{key: at("hooks"), read: read, follows: hookFiles, isManifest: true}), rule{path: "hooks/hooks.json", read: read})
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

var desktopRules = in(
	append(managed("com.anthropic.claudefordesktop"), "{admin registry}/Claude"),
	rule{key: at("isLocalDevMcpEnabled"), read: masterSwitch},
)

const (
	claudeRegistry = "{admin registry}/ClaudeCode"
	claudeManifest = ".claude-plugin/plugin.json"
)

var (
	claudeUsers  = at(claudeHome+"/settings.json", "{project}/.claude/settings.json", "{project}/.claude/settings.local.json")
	claudeAdmins = append(managed("com.anthropic.claudecode"),
		"{admin claude}/managed-settings.json", "{admin claude}/managed-settings.d/*.json", "{admin CLAUDE_CONFIG_DIR:.claude}/remote-settings.json",
	)
	claudeSettings = slices.Concat(claudeUsers, claudeAdmins)
	claudeKeys     = append([]rule{
		{key: at("deniedMcpServers"), read: serverItems(denies)},
		{key: at("disabledMcpjsonServers"), read: texts(rejects, serverName)},
	}, permissionsAndHooks...)
	skills = rule{read: skillHead, asText: true}

	claudeRules = slices.Concat(
		in(claudeSettings, claudeKeys...),
		in(at(claudeRegistry), under("Settings", claudeKeys...)...),
		in(at(claudeState),
			rule{key: at("projects", "*", "disabledMcpServers"), read: texts(denies, serverName)},
			rule{key: at("projects", "*", "disabledMcpjsonServers"), read: texts(rejects, serverName)}),
		in(at(claudeHome+"/plugins/installed_plugins.json"), rule{read: nothing}),
		in(at("{admin claude}/managed-mcp.json"), rule{read: everyServer(denies)}),
		in(at(claudeHome+"/agents/*.md", "{project}/.claude/agents/*.md"), agents(permission)),
		in(at(claudeHome+"/skills/*/SKILL.md", "{project}/.claude/skills/*/SKILL.md"), skills),
	)
	claudePluginRules = slices.Concat(
		pluginHooks(toolHooks, claudeManifest),
		in(at("agents/*.md"), agents(permission)),
		in(at("skills/*/SKILL.md"), skills),
	)
	claudeLists = slices.Concat(
		listsIn(claudeSettings, allowList{key: at("allowedMcpServers"), detailed: true, joined: true}),
		listsIn(at(claudeRegistry), allowList{key: at("Settings", "allowedMcpServers"), detailed: true}),
		listsIn(claudeUsers, agreedTo("enabledMcpjsonServers"), agreedTo("enableAllProjectMcpServers")),
		listsIn(at(claudeState), agreedTo("projects", "*", "enabledMcpjsonServers")),
	)
)

func agreedTo(key ...string) allowList {
	return allowList{key: key, joined: true, emptyIsUnset: true, projectFiles: true}
}

var (
	cursorHooks = []rule{
		{key: at("hooks", "beforeMCPExecution"), read: whenSet(weighs)},
		{key: at("hooks", "preToolUse"), read: hooks(weighs, false)},
	}
	cursorRules = slices.Concat(
		in(at("{home}/.cursor/hooks.json", "{project}/.cursor/hooks.json", "{admin cursor}/hooks.json"), cursorHooks...),
		in(at("{CURSOR_CONFIG_DIR:.cursor}/cli-config.json", "{project}/.cursor/cli.json"),
			rule{key: at("permissions", "deny"), read: texts(denies, cursorTool)},
			rule{key: at("permissions", "allow"), read: texts(allows, cursorTool)}),
		in(at("{home}/.cursor/projects/*/mcp-disabled.json"), rule{read: offInSomeProject, asText: true}),
	)
	cursorPluginRules = pluginHooks(cursorHooks, ".cursor-plugin/plugin.json")
)

var (
	vscodeSettings = at("{config}/Code*/User/settings.json", "{config}/Code*/User/profiles/*/settings.json", "{project}/.vscode/settings.json")
	vscodePolicies = append(managed("com.microsoft.VSCode*"),
		"{admin vscode}/policy.json", "{admin registry}/Microsoft/VSCode", "{admin registry}/Microsoft/VSCodeInsiders",
	)
	copilotPolicies = append(managed("com.github.copilot"), "{admin copilot}/managed-settings.json", "{admin registry}/GitHubCopilot")

	vscodeRules = slices.Concat(
		in(vscodeSettings,
			rule{key: at("chat.mcp.access"), read: masterSwitch},
			rule{key: at("chat.mcp.deniedServers"), read: serverItems(denies)},
			rule{key: at("chat.tools.eligibleForAutoApproval"), read: neverAutoApproved}),
		in(vscodePolicies,
			rule{key: at("ChatMCP"), read: masterSwitch},
			rule{key: at("ChatDeniedMcpServers"), read: serverItems(denies)},
			rule{key: at("ChatToolsEligibleForAutoApproval"), read: neverAutoApproved}),
		in(copilotPolicies, rule{key: at("deniedMcpServers"), read: serverItems(denies)}),
		in(at("{COPILOT_HOME:.copilot}/hooks/*.json", "{project}/.github/hooks/*.json"),
			rule{key: at("hooks", "PreToolUse"), read: whenSet(weighs)},
			rule{key: at("hooks", "preToolUse"), read: whenSet(weighs)}),
		in(at("{COPILOT_HOME:.copilot}/agents/*.md", "{config}/Code*/User/prompts/*.agent.md", "{project}/.github/agents/*.md"), agents(slashed)),
	)
	vscodeLists = slices.Concat(
		listsIn(vscodeSettings, allowList{key: at("chat.mcp.allowedServers"), detailed: true}),
		listsIn(vscodePolicies, allowList{key: at("ChatAllowedMcpServers"), detailed: true}),
		listsIn(copilotPolicies, allowList{key: at("allowedMcpServers"), detailed: true}),
	)
)

var windsurfRules = in(
	at("{home}/.codeium/windsurf/hooks.json", "{project}/.windsurf/hooks.json", "{admin windsurf}/hooks.json", "{admin devin}/hooks.json"),
	rule{key: at("hooks", "pre_mcp_tool_use"), read: whenSet(weighs)},
)

var clineRules = in(
	at("{home}/Documents/Cline/Hooks/PreToolUse*", "{project}/.clinerules/hooks/PreToolUse*"),
	rule{read: everyServer(weighs), asText: true},
)

var (
	geminiAdmins = at(
		"{admin gemini}/settings.json", "{admin gemini}/system-defaults.json",
		"{admin $GEMINI_CLI_SYSTEM_SETTINGS_PATH}", "{admin $GEMINI_CLI_SYSTEM_DEFAULTS_PATH}",
	)
	geminiFiles = append(at(geminiSettings, "{project}/.gemini/settings.json"), geminiAdmins...)
	geminiHooks = []rule{
		{key: at("hooks", "BeforeTool"), read: hooks(weighs, false)},
		{key: at("hooks", "AfterTool"), read: hooks(watches, false)},
	}

	geminiRules = slices.Concat(
		in(geminiFiles,
			rule{key: at("mcp", "excluded"), read: texts(denies, serverName)},
			rule{key: at("tools", "exclude"), read: texts(denies, shownName)},
			rule{key: at("tools", "exclude"), read: texts(denies, bareName)},
			rule{key: at("tools", "confirmationRequired"), read: texts(asks, shownName)},
			rule{key: at("tools", "allowed"), read: texts(allows, shownName)},
			rule{key: at("tools", "core"), read: whenSet(denies)}, // every tool that it does not list
			rule{key: at("policyPaths"), read: geminiPolicy, follows: policyFiles},
			rule{key: at("adminPolicyPaths"), read: geminiPolicy, follows: policyFiles}),
		in(geminiFiles, geminiHooks...),
		in(geminiAdmins, definitions("mcpServers")),
		in(at(geminiHome+"/policies/*.toml", "{project}/.gemini/policies/*.toml", "{admin gemini}/policies/*.toml"), rule{read: geminiPolicy}),
		in(at(geminiHome+"/mcp-server-enablement.json"), rule{read: members("enabled", serverName)}),
		in(at(geminiHome+"/agents/*.md", "{project}/.gemini/agents/*.md"), agents(shownName)),
	)
	geminiPluginRules = slices.Concat(
		pluginHooks(geminiHooks),
		in(at("gemini-extension.json"),
			rule{key: at("excludeTools"), read: texts(denies, shownName)},
			rule{key: at("excludeTools"), read: texts(denies, bareName)}),
		in(at("policies/*.toml"), rule{read: geminiPolicy}),
		in(at("agents/*.md"), agents(shownName)),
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
		in(at(qwenHome+"/agents/*.md", "{project}/.qwen/agents/*.md"), agents(permission)),
	)
	qwenPluginRules = slices.Concat(pluginHooks(toolHooks, "qwen-extension.json"), in(at("agents/*.md"), agents(permission)))
	qwenLists       = listsIn(qwenFiles, allowList{key: at("mcp", "allowed")})
)

var (
	codexAdmins   = at("{admin codex}/config.toml", "{admin codex}/managed_config.toml", "{admin CODEX_HOME:.codex}/managed_config.toml")
	codexFiles    = append(at(codexConfig, "{project}/.codex/config.toml"), codexAdmins...)
	codexPolicies = managed("com.openai.codex")

	codexRules = slices.Concat(
		in(append(at(codexHome+"/hooks.json", "{project}/.codex/hooks.json", codexRequirements), codexFiles...), toolHooks...),
		in(append(at(codexHome+"/*.config.toml"), codexAdmins...), definitions("mcp_servers")),
		in(codexPolicies, under("requirements_toml_base64", toolHooks...)...),
		in(codexPolicies, under("config_toml_base64", toolHooks...)...),
		in(codexPolicies, definitions("config_toml_base64", "mcp_servers")),
	)
	codexPluginRules = pluginHooks(toolHooks, ".codex-plugin/plugin.json", claudeManifest)
	codexLists       = slices.Concat(
		listsIn(at(codexRequirements), allowList{key: at("mcp_servers")}),
		listsIn(codexPolicies, allowList{key: at("requirements_toml_base64", "mcp_servers")}),
	)
)

const codexRequirements = "{admin codex}/requirements.toml"

var (
	opencodeAdmins = append(managed("ai.opencode.managed"), "{admin opencode}/opencode.json*")
	opencodeAgents = at(opencodeHome+"/agent*/*.md", "{project}/.opencode/agent*/*.md")

	opencodeSettings = slices.Concat(
		in(slices.Concat(opencodeFiles, opencodeAdmins), rule{read: opencodeRules}),
		in(opencodeAdmins, definitions("mcp")),
		in(opencodeAgents, agents(shownName)),
		in(at(opencodeHome+"/plugin*/*.[jt]s", "{project}/.opencode/plugin*/*.[jt]s"), rule{read: mentions("tool.execute.before"), asText: true}),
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
