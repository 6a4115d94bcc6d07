package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// Card returns what a person is shown of a plan.
func (w Writer) Card(id string, p *plan.Plan) *gate.Card {
	card := &gate.Card{ID: id, Digest: p.Digest(), Summary: Summary(p), Stays: w.stays(p), Notes: w.notes(p)}
	for _, change := range p.Changes {
		if !change.Bystander {
			o := w.object(p, change.Ref, change.Before, change.After)
			o.Diff = w.diff(p, change.Ref, change.Before, change.After)
			card.Objects = append(card.Objects, o)
		}
	}
	for _, call := range p.Calls {
		card.Calls = append(card.Calls, w.PlannedCall(p, call))
		if len(call.Effects) == 0 {
			card.Tools, card.Direct = append(card.Tools, call.Tool), append(card.Direct, w.direct(p, call))
		}
	}
	return card
}

// PlannedCall shows a call that has not been sent.
func (w Writer) PlannedCall(p *plan.Plan, call *resource.Call) string {
	args, _ := Spell(p, call.Args).(*value.Object)
	return w.spelled(call, args)
}

// spelled shows a call with those arguments. A Local one is no tool of the connector's.
func (w Writer) spelled(call *resource.Call, args *value.Object) string {
	if call.Local {
		return "on disk: " + call.Tool + " " + value.Literal(w.Secrets.Mask(args))
	}
	return w.Call(call.Connector, call.Tool, args)
}

// Summary counts a plan's changes: its objects, and the calls that no collection explains.
func Summary(p *plan.Plan) string {
	count := 0
	for _, change := range p.Changes {
		if !change.Bystander {
			count++
		}
	}
	for _, call := range p.Calls {
		if len(call.Effects) == 0 {
			count++
		}
	}
	return fmt.Sprintf("%d change(s)", count)
}

// notes lists what a plan does besides, or otherwise than, what was asked.
func (w Writer) notes(p *plan.Plan) []string {
	t := w.text()
	w.touched(t, p)
	var bystanders []string
	for _, change := range p.Changes {
		if change.Bystander {
			bystanders = append(bystanders, change.Collection+" "+change.Name())
		}
	}
	if len(bystanders) > 0 {
		t.add("Saved first, as a delete may take them with it: %s", few(bystanders))
	}
	t.list("", noticeLines(p.Notices), 20)
	return t.lines
}

// stays lists what nothing will take back.
func (w Writer) stays(p *plan.Plan) []string {
	var reasons []string
	for _, call := range p.Calls {
		if call.Undo.Stays() {
			reasons = append(reasons, call.Tool+": "+w.Stays(call.Undo))
		}
	}
	lines := slices.Concat(counted(reasons), problemLines(p.Left))
	for i, line := range lines {
		lines[i] = w.Secrets.MaskText(line)
	}
	return lines
}

// counted joins equal lines, with their count.
func counted(lines []string) []string {
	counts := map[string]int{}
	var distinct []string
	for _, line := range lines {
		if counts[line]++; counts[line] == 1 {
			distinct = append(distinct, line)
		}
	}
	for i, line := range distinct {
		if counts[line] > 1 {
			distinct[i] = fmt.Sprintf("%d × %s", counts[line], line)
		}
	}
	return distinct
}

// few joins the first names, and counts the rest.
func few(names []string) string {
	const most = 5
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// plan shows what would change, then the exact calls.
func (w Writer) plan(t *text, card *gate.Card, p *plan.Plan) {
	t.add("Delta %s · %d call(s) planned:", card.ID, len(p.Calls))
	var diffs [][]string
	var names []string
	for _, o := range card.Objects {
		if i := slices.IndexFunc(diffs, func(d []string) bool { return slices.Equal(d, o.Diff) }); i >= 0 {
			names[i] += ", " + o.Name
		} else if len(o.Diff) > 0 {
			diffs, names = append(diffs, o.Diff), append(names, o.Name)
		}
	}
	for i, diff := range diffs {
		t.add("%s:", names[i])
		t.list("", diff, len(diff))
	}
	t.add("Sends exactly:")
	t.list("", card.Calls, len(card.Calls))
	t.list("! Nothing takes back ", card.Stays, 10)
	t.warnAll("!", card.Notes, 6)
	t.add("Apply: %s", w.ApplyStep(card.ID))
}
