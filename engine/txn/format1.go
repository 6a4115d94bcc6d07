package txn

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file reads what format 1 stored otherwise: marks inside snapshots, and the logs of its interrupted tasks.

// liftFormat1Marks turns the marks that format 1 put into a value that was not read whole into gaps.
func liftFormat1Marks(r *apply.Record) {
	r.Before, r.Gaps = withoutMarks(r.Before)
	r.After, _ = withoutMarks(r.After)
	r.Made, _ = withoutMarks(r.Made)
}

// cutEnding matches the end of a text that says of itself that it is not whole.
var cutEnding = regexp.MustCompile(`(?i)(truncated|\d+ more (lines|char\w*|bytes))[^\n]{0,120}\s*$`)

func withoutMarks(marked *value.Object) (o *value.Object, gaps resource.Gaps) {
	if marked == nil {
		return nil, nil
	}
	o = marked.Copy()
	flagged := slices.ContainsFunc(o.Keys(), func(name string) bool { return o.Get(name) == true && strings.HasSuffix(value.Fold(name), "truncated") })
	for name, v := range marked.All() {
		text, _ := v.(string)
		whole, hasMark := strings.CutSuffix(text, " [truncated]")
		switch {
		case value.Kind(v) == "array" && o.Get(name+"Truncated") == true:
			gaps = append(gaps, resource.Gap{Path: []string{name}, Kind: resource.Paged})
		case flagged && hasMark:
			o.Set(name, whole)
			gaps = append(gaps, resource.Gap{Path: []string{name}, Kind: resource.Truncated})
		case cutEnding.MatchString(text[max(0, len(text)-200):]):
			gaps = append(gaps, resource.Gap{Path: []string{name}, Kind: resource.Truncated})
		case value.SecretName(name) && strings.Contains(text, "***"):
			gaps = append(gaps, resource.Gap{Path: []string{name}, Kind: resource.Masked})
		}
	}
	return o, gaps
}

// upgradeLog returns a task's log as format 2 has it. Format 1 said in words why a
// call stays, and logged the whole plan again, as call -1, when it had read an object again.
func upgradeLog(records [][]byte) (upgraded [][]byte) {
	for _, data := range records {
		record, _ := value.ParseObject(data) // ReadLog reports one that is damaged
		planned := record.Obj("plan")
		if record.Get("call") == value.Int(-1) {
			for i, change := range planned.List("changes") {
				state := value.Of("value", value.AsObject(change).Get("before"))
				upgraded = append(upgraded, value.Marshal(value.Of("reread", value.Of("change", value.Int(i), "state", state))))
			}
			continue
		}
		for _, item := range planned.List("calls") {
			if call := value.AsObject(item); !call.Has("undo") {
				undo, _ := json.Marshal(journal.Format1Undo(call.Str("stays"), call.Get("partly") == true)) // it holds only strings
				call.Set("undo", value.MustParse(string(undo)))
			}
		}
		if planned != nil {
			data = value.Marshal(record)
		}
		upgraded = append(upgraded, data)
	}
	return upgraded
}

// An actRecord is a record in format 1's log of live calls: a call about to be sent, or what came of it.
type actRecord struct {
	Call     journal.Call `json:"call"`
	Answered bool         `json:"answered"`
	Service  string       `json:"service"`
	// Objects holds the snapshots that are new or different with this call, by their place, and Count how many there are now.
	Objects map[int]journal.Snapshot `json:"objects"`
	Count   int                      `json:"count"`
}

// readActs returns what such a log holds, and adds its services to entry.
func readActs(records [][]byte, entry *journal.Entry) (*LiveCalls, error) {
	live, objects, count := &LiveCalls{}, map[int]journal.Snapshot{}, 0
	entry.Services = map[string]string{}
	for _, data := range records {
		var record actRecord
		if err := json.Unmarshal(data, &record); err != nil {
			return nil, fmt.Errorf("the task's log is damaged: %w", err)
		}
		if record.Answered && len(live.Calls) > 0 {
			live.Calls = live.Calls[:len(live.Calls)-1]
		}
		live.Calls, entry.Services[record.Call.Connector], count = append(live.Calls, record.Call), record.Service, record.Count
		maps.Copy(objects, record.Objects)
	}
	for i := range count {
		if _, logged := objects[i]; !logged {
			return nil, errors.New("the task's log lacks one of its objects")
		}
		live.Records = append(live.Records, RecordOf(objects[i]))
	}
	return live, nil
}
