package txn

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/plan"
	"mcpdelta/shortcuts"
)

// This file weighs the run of an automation against what a person approved for it.

// codeOf returns the reach of running a shortcut.
func codeOf(entry *shortcuts.Entry) gate.Reach {
	return gate.Reach{Code: map[string]string{entry.Name: fmt.Sprintf("%x", sha256.Sum256([]byte(entry.Code)))}}
}

// Reach returns what the task has done, and would with that plan, which may be nil.
func (t *Task) Reach(p *plan.Plan) gate.Reach {
	reach := gate.Reach{Services: t.Fingerprints(t.Uses()), Tools: map[string]bool{}}
	if p != nil {
		reach.Changes = changesIn(p)
		for _, call := range p.Calls {
			tool := call.Connector + "." + call.Tool
			reach.Tools[tool] = reach.Tools[tool] || t.final(call)
			if !call.Local && t.Taken()[call.Connector].Catalog.Pays(call.Tool, call.Args) {
				reach.Pays = append(reach.Pays, tool)
			}
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.reach.With(reach)
}

// changesIn counts the objects that a plan changes, or else the calls of its most used tool, if those are more.
func changesIn(p *plan.Plan) int {
	objects, most := len(p.Changes), 0
	calls := map[string]int{}
	for _, call := range p.Calls {
		calls[call.Tool]++
		most = max(most, calls[call.Tool])
		if len(call.Effects) > 0 {
			continue
		}
		touched := 0
		for _, some := range call.Touches {
			touched += some.Count
		}
		objects += max(1, touched)
	}
	return max(objects, most)
}

// beyondGrant says why a plan of an automation's must be approved by itself, or returns "".
func (t *Task) beyondGrant(p *plan.Plan) string {
	if t.Grant == nil {
		return t.heldFor
	}
	return t.Reach(p).Beyond(*t.Grant)
}

// Recipes returns the code of the shortcuts that the task has met.
func (t *Task) Recipes() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.Join(t.recipes, ""))
}
