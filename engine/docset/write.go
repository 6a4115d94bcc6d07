package docset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/document"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// A Write is the changes of one task. They are made on the text in the
// order of these fields, so that a rule also sees what an edit wrote.
type Write struct {
	Docs    []string // each holds one whole document, or several
	Edits   []Edit
	Delete  []string
	Replace []Rule
}

// A Edit is an edit of the document that Ref names.
type Edit struct {
	Ref string
	document.Edit
}

// A Rule replaces Find in the values of the documents in a scope, or of one.
type Rule struct{ Find, With, In string }

// Write makes the changes as one task, all or nothing. The task's Args,
// if set, is what the history shows of the request.
func (d *Documents) Write(name string, w Write) Work {
	return d.withLibrary(name, func(ctx context.Context, l *library) *report.Answer {
		s := l.task
		if len(w.Docs)+len(w.Edits)+len(w.Delete)+len(w.Replace) == 0 {
			return report.Failure(s, errors.New("nothing to write → give docs, edits, replace or delete"))
		}
		value.Walk(s.Args, func(leaf any) { s.Secrets.CollectText(value.Text(leaf)) })
		d := &drafts{library: l, byKey: map[string]*draft{}}
		d.takeDocs(ctx, w.Docs)
		d.takeEdits(ctx, w.Edits)
		d.takeDeletes(ctx, w.Delete)
		for _, rule := range w.Replace {
			d.takeRule(ctx, rule)
		}
		if err := ctx.Err(); err != nil {
			return report.Failure(s, err)
		}
		return d.submit(ctx)
	})
}

// A draft is one object on its way through a write.
type draft struct {
	document.Ref
	base, edited *value.Object // no base: it is new; no edited: it is deleted
	assigned     []string
	places       *document.Places
	flawed       bool // a problem in it is reported, and it is not planned
	// known is set if the AI knows what the write leaves: it gave the text or
	// had read it, and nobody else has changed the object since.
	known bool
}

// drafts turns a Write into edited objects, and gathers every problem on the way.
type drafts struct {
	*library
	all      []*draft
	byKey    map[string]*draft
	problems []value.Problem
	notes    []string
}

func (d *drafts) flag(where string, problems ...value.Problem) {
	for _, p := range problems {
		p.Where = strings.TrimSpace(where + " " + p.Where)
		d.problems = append(d.problems, p)
	}
}

func (d *drafts) fail(where string, err error) {
	d.flag(where, value.Problem{What: strings.ReplaceAll(err.Error(), "\n", "; ")})
}

// draftOf returns the draft of an object, and whether the write has already touched it.
func (d *drafts) draftOf(v *volume) (dr *draft, touched bool) {
	key := d.address(v.Ref).Key()
	if dr = d.byKey[key]; dr != nil {
		return dr, true
	}
	dr = &draft{Ref: v.Ref, base: v.obj, edited: v.obj}
	d.all = append(d.all, dr)
	if v.HasKey() {
		d.byKey[key] = dr
	}
	if v.obj == nil {
		return dr, false
	}
	seen, changed := d.lastSeen(dr)
	dr.known = seen != nil && !changed
	if difference := d.roundTrip(v); len(difference) > 0 {
		dr.flawed = true
		d.flag(v.String(), value.Problem{
			What: "it does not survive the text form: " + strings.Join(difference[:min(len(difference), 4)], "; "),
			Fix:  "change it with delta or op",
		})
	}
	return dr, false
}

// lastSeen returns the object as the AI knows it, or nil, and whether it has changed since.
func (d *drafts) lastSeen(dr *draft) (seen *value.Object, changed bool) {
	seen = d.known(d.address(dr.Ref).Key())
	return seen, seen != nil && dr.base != nil && plan.Differ(dr.Collection, seen, dr.base)
}

// asRead makes a draft start from the object as the AI knows it, and reports whether it has changed since.
func (d *drafts) asRead(dr *draft) bool {
	seen, changed := d.lastSeen(dr)
	if changed {
		dr.base, dr.edited = seen, seen
	}
	return changed
}

// takeWhole makes a draft what a whole document says, apart from what has changed since the AI read it.
func (d *drafts) takeWhole(dr *draft, doc *document.Document) {
	current := dr.base
	changed := d.asRead(dr)
	dr.assigned, dr.known = doc.Given().Keys(), !changed
	d.rewrite(dr, doc)
	switch {
	case !changed || dr.flawed:
	case document.Gains(dr.Collection, dr.base, current) && document.Gains(dr.Collection, dr.base, dr.edited):
		// The text may hold the very lines that were added, which would then be there twice.
		dr.flawed = true
		d.flag(dr.String(), value.Problem{What: "it has gained lines since you read it", Fix: "read it again, or use edits"})
	default:
		d.notes = append(d.notes, dr.String()+" has changed since you read it, and those changes are kept: read it again")
	}
}

func (d *drafts) takeDocs(ctx context.Context, texts []string) {
	var docs []*document.Document
	for i, text := range texts {
		parsed, problems := document.Parse(d.kinds, text)
		d.flag(fmt.Sprintf("docs[%d]", i), problems...)
		docs = append(docs, parsed...)
	}
	found, errs := make([]*volume, len(docs)), make([]error, len(docs))
	together(len(docs), func(i int) {
		if docs[i].HasKey() {
			found[i], errs[i] = d.get(ctx, docs[i].Ref)
		}
	})
	for i, doc := range docs {
		c := doc.Collection
		serviceGivesKey := len(c.Key) > 0 && c.Create != nil && !plan.ChoosesKey(c, c.Key[0].Name)
		switch {
		case errs[i] != nil:
			d.fail(doc.String(), errs[i])
			continue
		case found[i] != nil:
		case doc.HasKey() && serviceGivesKey:
			d.flag(doc.String(), value.Problem{What: "no such " + c.Name, Fix: "to create one, write new in place of its key"})
			continue
		default:
			found[i] = &volume{Ref: doc.Ref}
		}
		dr, touched := d.draftOf(found[i])
		if touched {
			d.flag(doc.String(), value.Problem{What: "docs holds it twice", Fix: "keep one"})
			continue
		}
		d.takeWhole(dr, doc)
	}
}

// rewrite makes a draft what a document says, and returns the attributes that the document left out.
func (d *drafts) rewrite(dr *draft, doc *document.Document) (kept []string) {
	d.task.Secrets.Collect(doc.Given())
	if dr.flawed {
		return nil
	}
	outcome := doc.Onto(dr.edited)
	d.flag(dr.String(), outcome.Problems...)
	for _, note := range outcome.Notes {
		d.notes = append(d.notes, dr.String()+": "+note)
	}
	dr.edited, dr.places, dr.flawed = outcome.Edited, outcome.Places, outcome.Edited == nil
	return outcome.Kept
}

// each returns the object of each ref, or nil where it has reported why there is none.
func (d *drafts) each(ctx context.Context, refs []string) []*volume {
	found, errs := make([]*volume, len(refs)), make([]error, len(refs))
	together(len(refs), func(i int) { found[i], errs[i] = d.one(ctx, refs[i]) })
	for i, err := range errs {
		if err != nil {
			d.fail(value.Literal(refs[i]), err)
		}
	}
	return found
}

func (d *drafts) takeEdits(ctx context.Context, edits []Edit) {
	refs := make([]string, len(edits))
	for i, edit := range edits {
		refs[i] = edit.Ref
	}
	var order []*draft
	grouped := map[*draft][]document.Edit{}
	for i, v := range d.each(ctx, refs) {
		if v == nil {
			continue
		}
		dr, _ := d.draftOf(v)
		if grouped[dr] == nil {
			order = append(order, dr)
		}
		grouped[dr] = append(grouped[dr], edits[i].Edit)
	}
	for _, dr := range order {
		if !dr.flawed {
			d.edit(dr, grouped[dr])
		}
	}
}

func (d *drafts) edit(dr *draft, edits []document.Edit) {
	text, problems := document.Rewrite(document.Render(dr.Collection, dr.ID, dr.edited), edits)
	docs, stray := document.Parse(d.kinds, text)
	sameDocument := len(docs) == 1 && docs[0].Collection == dr.Collection && docs[0].String() == dr.String()
	if len(stray) == 0 && !sameDocument {
		stray = []value.Problem{{What: "an edit changes its ref, or adds a header", Fix: "to create a document, use docs"}}
	}
	d.flag(dr.String(), slices.Concat(problems, stray)...)
	if len(stray) > 0 {
		dr.flawed = true
		return
	}
	for _, label := range d.rewrite(dr, docs[0]) {
		d.notes = append(d.notes, fmt.Sprintf(`%s: %s is left out, so it keeps its value; to clear it, write %[2]s="", [] or null`, dr, label))
	}
}

func (d *drafts) takeDeletes(ctx context.Context, refs []string) {
	for _, v := range d.each(ctx, refs) {
		if v == nil {
			continue
		}
		switch dr, touched := d.draftOf(v); {
		case !touched:
			d.asRead(dr)
			dr.edited = nil
		case dr.edited != nil:
			d.flag(dr.String(), value.Problem{What: "the write both changes and deletes it", Fix: "do one or the other"})
		}
	}
}

func (d *drafts) takeRule(ctx context.Context, rule Rule) {
	where := "replace " + value.Literal(rule.Find)
	if rule.Find == "" || rule.In == "" {
		d.flag(where, value.Problem{What: "find and in can't be empty", Fix: "in is a scope such as a folder, a ref, or * for every document"})
		return
	}
	searched, err := d.volumes(ctx, rule.In)
	if err != nil {
		d.fail(where+" in "+rule.In, err)
		return
	}
	var total, spared, documents int
	for _, v := range searched {
		from := v.obj
		if dr := d.byKey[d.address(v.Ref).Key()]; dr != nil {
			from = dr.edited
		}
		if from == nil {
			continue
		}
		edited, count, left := document.Replace(v.Collection, v.ID, from, rule.Find, rule.With)
		total, spared = total+count, spared+left
		if count > 0 {
			dr, _ := d.draftOf(v)
			dr.edited, documents = edited, documents+1
		}
	}
	note := fmt.Sprintf("%s: %d use(s) in %d of %d document(s)", where, total, documents, len(searched))
	if spared > 0 {
		note += fmt.Sprintf("; %d keyword(s), name(s), ref(s) or number(s) that hold it are left as they are", spared)
	}
	d.notes = append(d.notes, note)
}

func (d *drafts) submit(ctx context.Context) *report.Answer {
	s := d.task
	intent := d.newIntent()
	for _, dr := range d.all {
		s.Secrets.Collect(dr.edited)
		ref := d.address(dr.Ref)
		// An object whose last write no read has shown may differ from how it reads.
		if _, doubted := d.Memory.Doubt(ref.Key()); !dr.flawed && (doubted || !value.Equal(dr.base, dr.edited)) {
			intent.Add(dr.Collection, &plan.Edit{Ref: ref, Base: dr.base, Edited: dr.edited, Assigned: dr.assigned})
		}
	}
	if len(d.problems) > 0 {
		s.Args = nil // a text that could not be read may hold secrets that were not recognised
	}
	result := s.Submit(ctx, &txn.Request{Intent: intent, Problems: d.problems})
	w := report.For(s)
	answer := w.Answer(result)
	switch {
	case result.Outcome == txn.Failed && result.Plan != nil && len(result.Plan.Problems) > 0:
		answer.Report = w.Problems(d.inText(result.Plan.Problems), false)
	case result.Outcome == txn.Done || result.Outcome == txn.Planned:
		answer.Output = w.Remarks(d.notes)
	}
	if result.Outcome == txn.Done && result.Run != nil {
		answer.Report = w.Written(result.ID, result.Run)
		d.rememberWritten(result.ID, result.Run.Records)
	}
	return answer
}

// inText rewords the planner's problems by the refs and lines of the texts.
func (d *drafts) inText(problems []value.Problem) []value.Problem {
	problems = slices.Clone(problems)
	for i, problem := range problems {
		var meant *draft
		name := problem.Where
		for _, dr := range d.all {
			// A key may hold spaces, so the longest name that fits is the one.
			rest, ok := strings.CutPrefix(problem.Where, d.address(dr.Ref).String())
			fits := ok && (rest == "" || rest[0] == ' ')
			if fits && dr.HasKey() && len(rest) < len(name) {
				meant, name = dr, rest
			}
		}
		if meant != nil {
			problems[i].Where = meant.String() + meant.placesInText().Reword(name)
		}
	}
	return problems
}

// placesInText also serves an object that only a rule changed, which moves no line.
func (dr *draft) placesInText() *document.Places {
	if dr.places == nil && dr.base != nil {
		dr.places = document.Faithful(dr.Collection, dr.ID, dr.base).Places
	}
	return dr.places
}

// rememberWritten makes what the AI wrote the state that its next whole document
// is an edit of. Where it does not know the result, that stays what it last read.
func (d *drafts) rememberWritten(task string, records []apply.Record) {
	for _, record := range records {
		dr := d.byKey[record.Key()]
		cameOrWent := record.Before == nil || record.Made == nil
		if cameOrWent || dr != nil && dr.known {
			d.seen.remember(record.Key(), sighting{record.Made, task})
		}
	}
}
