package docset

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcpdelta/engine/document"
	"mcpdelta/engine/report"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// Read answers with the text of each ref. For a scope it lists what is
// in it, and for SCOPE/* it gives all those texts. It fails only if no ref could be read.
func (d *Documents) Read(name string, refs []string) Work {
	return d.withLibrary(name, func(ctx context.Context, l *library) *report.Answer {
		if len(refs) == 0 {
			refs = []string{"*"}
		}
		texts, errs := make([]string, len(refs)), make([]error, len(refs))
		together(len(refs), func(i int) { texts[i], errs[i] = l.readRef(ctx, refs[i]) })
		answer := &report.Answer{Outcome: txn.Failed}
		var shown []string
		for i, text := range texts {
			if text != "" {
				shown, answer.Outcome = append(shown, text), txn.Done
			}
			if errs[i] != nil {
				answer.Report = report.Join(answer.Report, l.failure(refs[i], errs[i]))
			}
		}
		answer.Output = strings.Join(shown, "\n")
		return answer
	})
}

func (l *library) failure(ref string, err error) string {
	return value.OneLine(l.task.Secrets.MaskText("✗ " + ref + ": " + strings.ReplaceAll(err.Error(), "\n", "; ")))
}

func (l *library) brief(v any) string {
	return value.Clip(value.Literal(l.task.Secrets.Mask(v)), 200)
}

// readRef returns what could be read of a ref, and why the rest could not.
func (l *library) readRef(ctx context.Context, ref string) (string, error) {
	chosen, err := l.choose(ctx, ref)
	var texts []string
	if chosen.one != nil {
		texts = append(texts, l.show(chosen.one))
	}
	if chosen.whole {
		whole, openErr := l.open(ctx, chosen.listed)
		for _, v := range whole {
			texts = append(texts, l.show(v))
		}
		err = errors.Join(err, openErr)
	} else if len(chosen.listed) > 0 {
		texts = append(texts, contents(chosen.listed))
	}
	if len(texts) == 0 && err == nil {
		return ref + " holds no document.\n", nil
	}
	return strings.Join(texts, "\n"), err
}

func (l *library) show(v *volume) string {
	l.seen.remember(l.address(v.Ref).Key(), sighting{obj: v.obj})
	if len(l.roundTrip(v)) > 0 {
		l.task.Notice(resource.NotText, v.String(), "")
	}
	return document.Render(v.Collection, v.ID, v.obj)
}

// contents lists objects by kind. Its lines are not headers: written back as
// documents, they would remove every line of their objects.
func contents(listed []volume) string {
	var text strings.Builder
	for start := 0; start < len(listed); {
		kind, end := listed[start].Collection, start
		for end < len(listed) && listed[end].Collection == kind {
			end++
		}
		fmt.Fprintf(&text, "%d %s(s):\n", end-start, kind.Name)
		for _, v := range listed[start:end] {
			text.WriteString(strings.TrimSpace("- "+v.String()+" "+document.Title(kind, v.obj)) + "\n")
		}
		start = end
	}
	return text.String()
}

// Find answers with the lines that hold wanted in a value, by
// document. in is a scope or a ref; "" searches every document.
func (d *Documents) Find(name, wanted, in string) Work {
	return d.withLibrary(name, func(ctx context.Context, l *library) *report.Answer {
		if wanted == "" {
			return report.Failure(l.task, errors.New("value is empty → give the text to look for"))
		}
		if in == "" {
			in = "*"
		}
		searched, err := l.volumes(ctx, in)
		if err != nil {
			return &report.Answer{Outcome: txn.Failed, Report: l.failure(in, err)}
		}
		return &report.Answer{Outcome: txn.Done, Output: uses(searched, wanted)}
	})
}

// uses groups the lines that hold wanted by document. Documents that have the very same lines share them.
func uses(searched []*volume, wanted string) string {
	var blocks []string
	users, lines, documents := map[string][]string{}, 0, 0
	for _, v := range searched {
		found := document.Find(v.Collection, v.obj, wanted)
		if len(found) == 0 {
			continue
		}
		block := "\n  " + strings.Join(found, "\n  ")
		if users[block] == nil {
			blocks = append(blocks, block)
		}
		users[block], lines, documents = append(users[block], v.String()), lines+len(found), documents+1
	}
	text := fmt.Sprintf("%d line(s) in %d of %d document(s)", lines, documents, len(searched))
	for _, block := range blocks {
		text += "\n" + strings.Join(users[block], ", ") + ":" + block
	}
	return text
}
