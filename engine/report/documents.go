package report

import (
	"fmt"
	"strings"

	"mcpdelta/engine/apply"
)

// Written words a write of documents that made all its calls. It ends with the line that sums it up.
func (w Writer) Written(id string, out *apply.Outcome) string {
	t := w.text()
	w.changes(t, out)
	w.caveats(t, id, out)
	var kinds []string
	counts := map[string]int{}
	for _, record := range out.Records {
		if counts[record.Collection]++; counts[record.Collection] == 1 {
			kinds = append(kinds, record.Collection)
		}
	}
	for i, kind := range kinds {
		kinds[i] = fmt.Sprintf("%d %s(s)", counts[kind], kind)
	}
	if len(kinds) == 0 {
		t.add("Applied %s · %d call(s) · read back: no object changed", id, len(out.Sent))
	} else {
		t.add("Applied %s · %s · %d call(s) · %s", id, strings.Join(kinds, ", "), len(out.Sent), readBackOfText(out))
	}
	return t.String()
}

// readBackOfText says "as written" unless a note tells of something done otherwise, such as a line put last.
func readBackOfText(out *apply.Outcome) string {
	if len(out.Plan.Notices) > 0 {
		return ReadBack(out)
	}
	return strings.Replace(ReadBack(out), " ✓", ": as written ✓", 1)
}

// Remarks lists what a write of documents found, or did otherwise than its text suggests.
func (w Writer) Remarks(notes []string) string {
	t := w.text()
	t.list("", notes, 10)
	return t.String()
}
