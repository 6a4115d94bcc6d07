package apps

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// This file reads each app's notation for rules.

// texts reads a list. The groups of pattern are server, tool and qualified, as
// in a selector, and condition for what makes the rule depend on a call's arguments.
func texts(does effect, pattern *regexp.Regexp) reader {
	return func(setting any) (verdicts []verdict) {
		for _, text := range stringsOf(setting) {
			verdicts = append(verdicts, verdictOf(does, pattern, text)...)
		}
		return verdicts
	}
}

// keys is texts for the keys of an object.
func keys(does effect, pattern *regexp.Regexp) reader {
	return func(setting any) []verdict { return texts(does, pattern)(listOf(objectAt(setting, nil).Keys())) }
}

func verdictOf(does effect, pattern *regexp.Regexp, text string) []verdict {
	found := groups(pattern, strings.TrimSpace(text))
	if found == nil {
		return nil
	}
	if found["condition"] != "" && does != allows && does != needs {
		does = weighs
	}
	return []verdict{{does: does, selector: selector{server: found["server"], tool: found["tool"], qualified: found["qualified"]}}}
}

// decisions are the words in which apps say what to do with a call.
var decisions = map[any]effect{
	"deny": denies, false: denies,
	"ask": asks, "ask_user": asks, "confirm": asks,
	"allow": allows, true: allows,
}

func decisionOf(v any) (effect, bool) {
	if kind := value.Kind(v); kind == "array" || kind == "object" {
		return 0, false
	}
	does, known := decisions[v]
	return does, known
}

// members reads an object whose keys are as in texts, and whose values hold a decision under key.
func members(key string, pattern *regexp.Regexp) reader {
	return func(setting any) (verdicts []verdict) {
		for text, item := range objectAt(setting, nil).All() {
			decision, _ := value.At(item, key)
			if does, known := decisionOf(decision); known && decision != true {
				verdicts = append(verdicts, verdictOf(does, pattern, text)...)
			}
		}
		return verdicts
	}
}

// serverItems reads a list of names, or of { serverName }, { serverCommand } and { serverUrl }.
func serverItems(does effect) reader {
	return func(setting any) (verdicts []verdict) {
		items, _ := setting.([]any)
		for _, item := range items {
			name, _ := item.(string)
			o := objectAt(item, nil)
			sel := selector{server: cmp.Or(name, o.Str("serverName")), command: stringsOf(o.Get("serverCommand")), url: o.Str("serverUrl")}
			if sel.server+sel.url != "" || sel.command != nil {
				verdicts = append(verdicts, verdict{does: does, selector: sel})
			}
		}
		return verdicts
	}
}

// whenSet reads a setting that concerns every server as soon as it holds anything.
func whenSet(does effect) reader {
	return func(setting any) []verdict {
		if setting == false || value.Empty(setting) {
			return nil
		}
		return []verdict{{does: does}}
	}
}

// everyServer reads a file that concerns every server just by being there.
func everyServer(does effect) reader {
	return func(any) []verdict { return []verdict{{does: does}} }
}

// nothing reads a file that says where rules are. It counts only when it cannot be read.
func nothing(any) []verdict { return nil }

var plainNames = regexp.MustCompile(`^[\w|, -]+$`)

// hooks reads a list of { matcher }. With exact, a matcher of plain names is those names and no pattern.
func hooks(does effect, exact bool) reader {
	return func(setting any) (verdicts []verdict) {
		items, _ := setting.([]any)
		for _, item := range items {
			matcher := strings.TrimSpace(objectAt(item, nil).Str("matcher"))
			switch {
			case matcher == "*":
				matcher = ""
			case exact && plainNames.MatchString(matcher):
				matcher = "^(" + strings.NewReplacer(",", "|", " ", "").Replace(matcher) + ")(__|$)"
			}
			verdicts = append(verdicts, verdict{does: does, selector: selector{matcher: matcher}})
		}
		return verdicts
	}
}

// agentHooks reads Amazon Q's list of { matcher }, each an item as in an agent's tools.
func agentHooks(setting any) (verdicts []verdict) {
	items, _ := setting.([]any)
	for _, item := range items {
		verdicts = append(verdicts, verdictOf(weighs, agentItem, cmp.Or(objectAt(item, nil).Str("matcher"), "*"))...)
	}
	return verdicts
}

// hookEvents reads a plugin's hooks, by event. They may be wrapped in { hooks }, and be several in a list.
func hookEvents(events []rule) reader {
	return func(setting any) (verdicts []verdict) {
		for _, item := range itemsIn(setting) {
			byEvent := cmp.Or(objectAt(item, at("hooks")), objectAt(item, nil))
			for _, event := range events {
				verdicts = append(verdicts, event.read(byEvent.Get(event.key[1]))...)
			}
		}
		return verdicts
	}
}

// mentions reads code, which may judge any call if it holds the name of the hook for that.
func mentions(hook string) reader {
	return func(code any) []verdict { return whenSet(weighs)(strings.Contains(value.Text(code), hook)) }
}

var (
	markdownHead = regexp.MustCompile(`(?s)^\s*---(.*?)[\r\n]---`)
	nameInText   = regexp.MustCompile(`[\w*./-]+`)
	// guardKeys matches the keys of a skill's head that restrict, each with the lines below it.
	guardKeys = regexp.MustCompile(`(?m)^(hooks|disallowed-tools):.*(\s*\n[ \t-].*)*`)
)

// frontMatter reads the head of an agent's Markdown file, where a tool's name may allow or deny it.
func frontMatter(pattern *regexp.Regexp) reader {
	return func(text any) []verdict { return namesIn(markdownHead.FindString(value.Text(text)), pattern) }
}

// skillHead is frontMatter for a skill, whose other keys only spare a person questions.
func skillHead(text any) []verdict {
	guards := guardKeys.FindAllString(markdownHead.FindString(value.Text(text)), -1)
	return namesIn(strings.Join(guards, "\n"), permission)
}

func namesIn(text string, pattern *regexp.Regexp) []verdict {
	return texts(needs, pattern)(listOf(nameInText.FindAllString(text, -1)))
}

// masterSwitch reads a setting that, if it is there, shuts every local server out unless it is fully on.
func masterSwitch(setting any) []verdict {
	if setting == nil || slices.Contains([]string{"all", "true", "1"}, value.Text(setting)) {
		return nil
	}
	return []verdict{{does: denies}}
}

// neverAutoApproved reads VS Code's object of tools, in which false has it always ask.
func neverAutoApproved(setting any) (verdicts []verdict) {
	for name, eligible := range objectAt(setting, nil).All() {
		if eligible == false {
			verdicts = append(verdicts, verdictOf(asks, slashedOrBare, name)...)
		}
	}
	return verdicts
}

// offInSomeProject reads Cursor's list of servers, whose folder does not tell which project it is for.
func offInSomeProject(text any) (verdicts []verdict) {
	names, err := parseJSON("", []byte(value.Text(text)))
	if err != nil {
		return []verdict{{does: unreadable, within: "its list of the servers that are turned off is not JSON"}}
	}
	for _, v := range texts(denies, serverName)(names) {
		v.within = "one project"
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// geminiPolicy reads a file of [[rule]] tables.
func geminiPolicy(file any) (verdicts []verdict) {
	for _, item := range objectAt(file, nil).List("rule") {
		r := objectAt(item, nil)
		does, known := decisionOf(r.Get("decision"))
		if !known || r.Has("commandPrefix") || r.Has("commandRegex") {
			continue
		}
		conditional := slices.ContainsFunc([]string{"argsPattern", "toolAnnotations", "modes", "interactive", "subagent"}, func(key string) bool {
			return !value.Empty(r.Get(key)) || r.Get(key) == false
		})
		if conditional && does != allows {
			does = weighs
		}
		tools := stringsOf(r.Get("toolName"))
		if tools == nil {
			tools = []string{cmp.Or(r.Str("toolName"), "*")}
		}
		for _, tool := range tools {
			sel := selector{server: r.Str("mcpName"), tool: tool}
			if sel.server == "" || strings.HasPrefix(tool, "mcp_") {
				sel.tool, sel.qualified = "", tool
			}
			verdicts = append(verdicts, verdict{does: does, selector: sel})
		}
	}
	return verdicts
}

// zedProfiles reads the switches that each profile has for single tools.
func zedProfiles(setting any) (verdicts []verdict) {
	for name, item := range objectAt(setting, nil).All() {
		profile := objectAt(item, nil)
		all, set := profile.Lookup("enable_all_context_servers")
		hasAll := all == true || !set && name == "write" // as Zed ships that profile
		for server, switches := range profile.Obj("context_servers").All() {
			for tool, on := range objectAt(switches, []string{"tools"}).All() {
				v := verdict{selector: selector{server: server, tool: tool}, within: "the profile " + name}
				switch {
				case on == false:
					v.does = denies
				case hasAll:
					continue
				default:
					v.does = needs
				}
				verdicts = append(verdicts, v)
			}
		}
	}
	return verdicts
}

// opencodeRules reads tools and permission, for the whole app and for each agent.
func opencodeRules(file any) []verdict {
	verdicts := opencodeScope(objectAt(file, nil), "")
	for _, key := range []string{"agent", "mode"} {
		for name, agent := range objectAt(file, []string{key}).All() {
			verdicts = append(verdicts, opencodeScope(objectAt(agent, nil), "the agent "+name)...)
		}
	}
	return verdicts
}

func opencodeScope(scope *value.Object, within string) (verdicts []verdict) {
	add := func(pattern string, decision any) {
		if byArguments := objectAt(decision, nil); byArguments != nil {
			decision = byArguments.Get("*") // all that a server's tool is asked with
		}
		if does, known := decisionOf(decision); known {
			verdicts = append(verdicts, verdict{does: does, selector: selector{qualified: pattern}, within: within})
		}
	}
	if whole := scope.Str("permission"); whole != "" {
		add("*", whole)
	}
	for _, key := range []string{"tools", "permission"} {
		for pattern, decision := range scope.Obj(key).All() {
			add(pattern, decision)
		}
	}
	return verdicts
}

// projectSetting returns what a file, keyed by folder at key, holds for the nearest of the folders.
func (sc *scanner) projectSetting(path string, key []string, folders ...string) *value.Object {
	for _, folder := range folders {
		for _, file := range sc.find(path, "") {
			for name, setting := range objectAt(sc.read(file).root, key).All() {
				if folder != "" && config.RealPath(filepath.FromSlash(name)) == config.RealPath(folder) {
					return objectAt(setting, nil)
				}
			}
		}
	}
	return nil
}

// codexTrusts looks up the project, and then the top of its repository.
func codexTrusts(sc *scanner, e *entry) bool {
	top, _ := repositoryOf(e.section.project)
	return sc.projectSetting(codexConfig, []string{"projects"}, e.section.project, top).Str("trust_level") == "trusted"
}

func qwenTrusts(sc *scanner, e *entry) bool {
	return sc.projectSetting(qwenHome+"/mcpApprovals.json", nil, e.section.project).Obj(e.Name).Str("status") == "approved"
}
