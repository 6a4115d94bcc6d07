// Package gate decides whether a task may change anything, and keeps the
// approvals that people give.
//
// A task states its needs: the changes it would make on each connector. [Decide]
// weighs them against the connectors' modes and gives one verdict for the whole
// task. When the verdict is to ask, the task posts a [Card] in the [Store], which
// every process of a home shares, and waits there for a person's answer.
//
// An approval covers exactly the calls that the card showed, once, until the
// card expires. Nothing in this package is reachable from a program.
package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/gist"
)

// A Need is a change that a task would make on a connector.
type Need struct {
	Connector string
	Mode      config.Mode
	// NoMode says why the connector's mode is not known, which refuses the change.
	NoMode error
	// Final marks a change that deletes, sends, pays or runs something, or a
	// write that no collection explains.
	Final bool
	// Asked names the tool if each use of it needs an approval, in any mode that allows the change.
	Asked string
	// Why says what makes it final, as words that follow "it": deletes ticket T-1.
	Why string
}

// An Actor is whoever started a task. The zero value is an AI.
type Actor struct {
	Person    bool     // their own command or click, which approves ordinary changes
	Yes       bool     // the --yes flag: it answers what would be asked, and never overrides readonly
	Untrusted []string // the shortcuts that the task ran and that nobody has trusted
	// OtherAccount names the connectors whose credentials have changed since the task that is to be undone.
	OtherAccount []string
	// Granted marks the run of an automation, whose grant stands for the answers that modes would ask for.
	Granted bool
	// Beyond says how such a run exceeds its grant, which asks in any mode.
	Beyond string
}

// A Kind is one of the three verdicts. The zero value refuses.
type Kind int

// The verdicts.
const (
	Refuse Kind = iota
	Ask
	Allow
)

// A Verdict covers a whole task.
type Verdict struct {
	Kind   Kind
	Reason string // why it asks or is refused, as one line with no final stop
}

// maxWhys is how many final changes a reason names for one connector.
const maxWhys = 3

// Decide gives the strictest verdict of any need, so that a task over several
// connectors is approved or refused whole. A mode that it does not know refuses.
func Decide(needs []Need, who Actor) Verdict {
	var refusals, questions []string
	if len(needs) > 0 && who.Beyond != "" {
		questions = append(questions, who.Beyond)
	}
	if len(needs) > 0 && len(who.Untrusted) > 0 && !who.Granted {
		names := slices.Compact(slices.Sorted(slices.Values(who.Untrusted)))
		questions = append(questions, "it runs a shortcut that is not trusted yet: "+strings.Join(names, ", "))
	}
	if len(needs) > 0 && len(who.OtherAccount) > 0 {
		questions = append(questions, "the credentials of "+strings.Join(who.OtherAccount, ", ")+" have changed since the task, and nothing shows that it is the same account")
	}
	for _, group := range byConnector(needs) {
		switch v := decideOne(group, who); v.Kind {
		case Refuse:
			refusals = append(refusals, v.Reason)
		case Ask:
			questions = append(questions, v.Reason)
		}
	}
	switch {
	case len(refusals) > 0:
		return Verdict{Refuse, strings.Join(refusals, "; ")}
	case len(questions) > 0 && !who.Yes:
		return Verdict{Ask, strings.Join(questions, "; ")}
	}
	return Verdict{Kind: Allow}
}

// decideOne weighs the needs that share a connector and a mode.
func decideOne(needs []Need, who Actor) Verdict {
	name, mode := needs[0].Connector, needs[0].Mode
	final, asked := finalChanges(needs), askedTools(needs)
	switch {
	case needs[0].NoMode != nil:
		return Verdict{Refuse, fmt.Sprintf("the mode of %s cannot be read: %v", name, needs[0].NoMode)}
	case !slices.Contains([]config.Mode{config.Ask, config.AskFinal, config.Auto}, mode):
		return Verdict{Refuse, fmt.Sprintf("%s is read only (mode %s); its user can change that with: mcpdelta mode %s %s",
			name, mode, name, config.AskFinal)}
	case final != "" && mode != config.Auto && !who.Granted:
		return Verdict{Ask, fmt.Sprintf("it %s on %s (mode %s)", final, name, mode)}
	case asked != nil:
		return Verdict{Ask, AskedReason(name, asked...)}
	case mode == config.Ask && !who.Person:
		return Verdict{Ask, fmt.Sprintf("%s asks before every change (mode %s)", name, mode)}
	}
	return Verdict{Kind: Allow}
}

// AskedReason words why the use of tools that always ask is asked about.
func AskedReason(connector string, tools ...string) string {
	return connector + " asks before each use of " + strings.Join(tools, ", ")
}

func askedTools(needs []Need) (tools []string) {
	for _, need := range needs {
		if need.Asked != "" && !slices.Contains(tools, need.Asked) {
			tools = append(tools, need.Asked)
		}
	}
	return tools
}

// finalChanges names the first few final needs, or gives "" if there is none.
func finalChanges(needs []Need) string {
	var whys []string
	for _, need := range needs {
		if why := cmp.Or(need.Why, "makes a change that may be final"); need.Final && !slices.Contains(whys, why) {
			whys = append(whys, why)
		}
	}
	if more := len(whys) - maxWhys; more > 0 {
		whys = append(whys[:maxWhys], fmt.Sprintf("makes %d more such change(s)", more))
	}
	if last := len(whys) - 1; last > 0 {
		return strings.Join(whys[:last], ", ") + " and " + whys[last]
	}
	return strings.Join(whys, "")
}

// byConnector groups needs by connector and mode, in order of first appearance.
func byConnector(needs []Need) [][]Need {
	return gist.GroupBy(needs, func(need Need) string { return need.Connector + "\x00" + string(need.Mode) })
}
