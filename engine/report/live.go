package report

import "mcpdelta/engine/journal"

// Live words the calls that a task made at once. If it did not work, they are
// listed, so that nobody repeats them.
func (w Writer) Live(id string, calls []journal.Call, worked bool) string {
	t := w.text()
	var made, unknown []string
	for _, call := range calls {
		switch line := w.clip(w.Call(call.Connector, call.Tool, call.Args), 200); call.Outcome {
		case journal.CallMade:
			made = append(made, line)
		case journal.CallUnknown:
			unknown = append(unknown, line)
		}
	}
	switch {
	case worked:
		t.add("Live %s · %d call(s) made · not read back, and no undo", id, len(made))
	case len(made) > 0:
		t.add("! %d call(s) were made live and stay made (%s), so don't repeat them:", len(made), id)
		t.list("  ", made, len(made))
	}
	for _, line := range unknown {
		t.add("? %s may have been made: no answer came, and it was not retried. Check before repeating it.", line)
	}
	return t.String()
}
