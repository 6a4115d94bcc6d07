package report

import (
	"fmt"
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// Applied words a task that made all its calls.
func (w Writer) Applied(id string, out *apply.Outcome) string {
	t := w.text()
	head := fmt.Sprintf("Applied %s · %d call(s)", id, len(out.Sent))
	if len(out.Records) > 0 {
		head += fmt.Sprintf(" · %d object(s) · %s", len(out.Records), ReadBack(out))
	} else if slices.ContainsFunc(out.Plan.Calls, func(call *plan.Call) bool { return len(call.Effects) > 0 }) {
		head += " · read back: no object changed"
	} else {
		head += " · not read back"
	}
	t.add("%s", head)
	t.add("Done:")
	w.changes(t, out.Plan, out.Records)
	t.list("", w.calls(out, func(call *plan.Call, sent apply.Sent) bool { return len(call.Effects) == 0 }), 10)
	t.lines = append(t.lines, w.Caveats(out)...)
	if w.partlyReversible(out) {
		t.add("Undo: %s", w.UndoStep(id))
	}
	return t.String()
}

// partlyReversible reports whether an undo may take back some of a task.
func (w Writer) partlyReversible(out *apply.Outcome) bool {
	addressed := slices.ContainsFunc(out.Records, func(r apply.Record) bool { return w.Catalogs.Of(r.Ref).Addresses(r.ID) })
	return addressed && slices.ContainsFunc(out.Plan.Calls, func(call *plan.Call) bool {
		return len(call.Effects) > 0 && (call.Stays == "" || call.Partly)
	})
}

// ReadBack says in a few words what reading back showed.
func ReadBack(out *apply.Outcome) string {
	doubtful := len(slices.DeleteFunc(slices.Clone(out.Records), apply.Record.Confirmed))
	tidied := slices.ContainsFunc(out.Records, func(r apply.Record) bool { return plan.Settled{Findings: r.Findings}.Has(plan.Tidied) })
	switch {
	case doubtful > 0:
		return fmt.Sprintf("read back: %d not confirmed", doubtful)
	case tidied:
		return "read back, tidied by the service"
	}
	return "read back ✓"
}

// Caveats lists how a task that made all its calls departs from what was asked, and what nothing takes back.
func (w Writer) Caveats(out *apply.Outcome) []string {
	t := w.text()
	t.list("! ", w.findings(out), 10)
	t.list("! ", slices.Concat(out.Plan.Notes, out.Notes), 5)
	partly := map[bool][]string{}
	for i, sent := range out.Sent {
		if call := out.Plan.Calls[i]; sent.Stays != "" {
			partly[call.Partly] = append(partly[call.Partly], call.Tool+": "+sent.Stays)
		}
	}
	t.stays(partly)
	return t.lines
}

const onlyInPart = "! An undo takes back only part of "

// stays lists why calls stay, by whether that is so only in part.
func (t *text) stays(partly map[bool][]string) {
	t.list("! Nothing takes back ", counted(partly[false]), 5)
	t.list(onlyInPart, counted(partly[true]), 5)
}

// findings lists each way in which a read departs from what was written.
func (w Writer) findings(out *apply.Outcome) []string {
	var problems []value.Problem
	for _, record := range out.Records {
		where := w.name(out.Plan, record.Ref)
		if record.Unread != "" {
			problems = append(problems, value.Problem{Where: where, What: "not read back: " + record.Unread})
		}
		for _, f := range record.Findings {
			what := value.Text(Spell(out.Plan, f.What))
			switch f.Verdict {
			case plan.Missing:
				what += " (the connector accepted the change: it was ignored, or the read came from a cache)"
			case plan.Wiped:
				what += "; an undo brings it back"
			case plan.Unseen:
				what += " was sent, but the connector's reads don't show it"
			}
			problems = append(problems, value.Problem{Where: where, What: what})
		}
	}
	return problemLines(problems)
}

// calls shows the calls that pass a test, as they were sent.
func (w Writer) calls(out *apply.Outcome, test func(*plan.Call, apply.Sent) bool) []string {
	var lines []string
	for i, call := range out.Plan.Calls {
		if test(call, out.Sent[i]) {
			lines = append(lines, w.sentCall(out, i))
		}
	}
	return lines
}

func (w Writer) sentCall(out *apply.Outcome, i int) string {
	call, args := out.Plan.Calls[i], out.Sent[i].Args
	if args == nil {
		args = call.Args
	}
	args, _ = Spell(out.Plan, args).(*value.Object)
	return w.clip(w.Call(call.Connector, call.Tool, args), 200)
}

// clip cuts a text short. It masks first, or half a secret would be left.
func (w Writer) clip(text string, limit int) string {
	return value.Clip(w.Secrets.MaskText(text), limit)
}
