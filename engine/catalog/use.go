package catalog

import (
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A use is one thing that a tool does: the whole tool, or one of its actions.
// Inference judges uses, not tools.
type use struct {
	phrase
	tool *Tool
	// picker is the argument that picks among the tool's actions, and action this one's value.
	picker, action string

	params []*param
	batch  *param // the list that takes an item for each object; params then holds the item's arguments

	read    bool
	why     string   // why it is a read or a write, for people
	savesTo []string // arguments that make a read write a file
}

// ref names the use as inspect and the config do: issue_write#create.
func (u *use) ref() string { return refOf(u.tool.Name, u.action) }

func refOf(tool, action string) string {
	if action == "" {
		return tool
	}
	return tool + "#" + action
}

// usesOf returns every use of every tool, in the server's order.
func usesOf(tools []*Tool) []*use {
	names := make([][]string, len(tools))
	for i, t := range tools {
		names[i] = split(t.Name)
	}
	prefix := serverPrefix(names)
	var uses []*use
	for i, t := range tools {
		words := names[i]
		if len(words) > len(prefix) && slices.Equal(words[:len(prefix)], prefix) {
			words = words[len(prefix):]
		}
		uses = append(uses, usesOfTool(t, words)...)
	}
	for _, u := range uses {
		u.readParams()
	}
	return uses
}

func usesOfTool(t *Tool, words []string) []*use {
	whole := readPhrase(words)
	picker, actions := actionsOf(t, whole)
	if picker == "" {
		return []*use{{phrase: whole, tool: t}}
	}
	subject := whole
	if nounLike[whole.verb] && !coreVerbs[whole.verb] {
		subject = phrase{}
		subject.readNoun(nil, words) // in pipelines_run {action: "list"}, run is a noun
	}
	var uses []*use
	for _, action := range actions {
		uses = append(uses, &use{phrase: subject.withAction(action), tool: t, picker: picker, action: action})
	}
	if !t.Input.Requires(picker) && t.Input.Prop(picker).Default() == nil {
		uses = append(uses, &use{phrase: whole, tool: t, picker: picker})
	}
	return uses
}

// listedAction matches the values that a description lists: - 'add' - adds one.
var listedAction = regexp.MustCompile("(?m)^\\s*[-*] ['\"`]([a-z_]+)['\"`]")

// actionsOf finds the argument that picks what the tool does, and its values.
func actionsOf(t *Tool, whole phrase) (picker string, actions []string) {
	for _, name := range t.Input.Props() {
		arg := t.Input.Prop(name)
		if !actionArgs[value.Fold(name)] || isReadVerb(whole.verb) && strings.HasPrefix(strings.ToLower(arg.Description()), "filter") {
			continue
		}
		actions = nil
		for _, choice := range arg.Enum() {
			if text, ok := choice.(string); ok && text != "" {
				actions = append(actions, text)
			}
		}
		if actions == nil {
			for _, match := range listedAction.FindAllStringSubmatch(arg.Description(), -1) {
				actions = appendNew(actions, match[1])
			}
		}
		verbs := filter(actions, func(action string) bool { return mainVerb(split(action)) >= 0 })
		var picks bool
		switch {
		case len(actions) == 0:
		case createVerbs[whole.verb] || addVerbs[whole.verb] || updateVerbs[whole.verb] || deleteVerbs[whole.verb]:
			// The action of a rule that is being created is one of its fields.
			picks = coreVerbs.hasAll(actions) && name != "mode" && !slices.Contains(whole.noun, name)
		case name == "mode":
			picks = len(verbs) == len(actions) && whole.verb != "write"
		default:
			picks = len(verbs)*2 >= len(actions) || t.Input.Requires(name) && !isWriteVerb(whole.verb)
		}
		if picks {
			return name, actions
		}
	}
	return "", nil
}

// input returns the use's own branch of a schema that has one for each action.
func (u *use) input() *variant {
	variants := u.tool.Input.variants()
	for _, v := range variants {
		if u.action != "" && holds(v.props[u.picker].Enum(), u.action) {
			return v
		}
	}
	if len(variants) == 0 {
		return anything
	}
	return variants[0]
}

var (
	sentenceEnd = regexp.MustCompile(`[.;] |\n|\(|, (?:optional|used)`)
	actionList  = regexp.MustCompile(`(?i)\b(required|used|optional|needed|only|accepted)\b[^.]*?\b(?:for|with|by|when|in)\b(.*)`)
	token       = regexp.MustCompile(`[A-Za-z_]+`)
	condition   = regexp.MustCompile(`(?i)\b(when|if|unless)\b`)
)

// says reads from an argument's description whether this action takes it and
// needs it: "Required for create. Optional for update."
func (u *use) says(description string, actions []any) (takes, needs bool) {
	restricted := false
	for _, sentence := range sentenceEnd.Split(description, -1) {
		match := actionList.FindStringSubmatch(sentence)
		if match == nil {
			continue
		}
		named := filter(token.FindAllString(match[2], -1), func(word string) bool { return holds(actions, word) })
		mine := slices.Contains(named, u.action)
		if mentions(match[2], "all ") {
			mine, restricted = !mine, true // "all methods except create"
		}
		if len(named) > 0 || mine {
			restricted, takes = true, takes || mine
			needs = needs || mine && strings.EqualFold(match[1], "required") && !condition.MatchString(match[2])
		}
	}
	return takes || !restricted || mentions(description, "other "), needs
}
