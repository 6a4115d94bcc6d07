package record

import (
	"reflect"
	"slices"
	"testing"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
)

func TestAToolIsGradedAsItsRealCallIs(t *testing.T) {
	const note = `{"id":"N-1","title":"Old","size":3,"replies":[{"id":"R-1","reply_id":"R-1","text":"Hi"}]}`
	reads := []string{"get_note(id)", "list_note_replies(note_id)"}
	for name, c := range map[string]struct {
		tools  []string // the first is graded
		args   string
		grade  resource.Grade
		except []string
	}{
		"an update":                  {[]string{"update_note(id, title?, size?: number)"}, `{"id":"N-1","title":"New"}`, resource.Exact, nil},
		"a create":                   {[]string{"create_note(title)", "delete_note(id)"}, `{"title":"New"}`, resource.Exact, nil},
		"a create with no delete":    {[]string{"create_note(title)"}, `{"title":"New"}`, resource.None, nil},
		"a delete":                   {[]string{"delete_note(id)", "create_note(title)", "add_note_reply(note_id, text)"}, `{"id":"N-1"}`, resource.Exact, nil},
		"a delete with no create":    {[]string{"delete_note(id)", "update_note(id, title?)"}, `{"id":"N-1"}`, resource.None, nil},
		"a line with no remove":      {[]string{"add_note_reply(note_id, text)"}, `{"note_id":"N-1","text":"Yo"}`, resource.None, nil},
		"a line":                     {[]string{"add_note_reply(note_id, text)", "delete_note_reply(note_id, reply_id)"}, `{"note_id":"N-1","text":"Yo"}`, resource.Exact, nil},
		"a removed line":             {[]string{"delete_note_reply(note_id, reply_id)", "add_note_reply(note_id, text)"}, `{"note_id":"N-1","reply_id":"R-1"}`, resource.Exact, nil},
		"a delete that loses a line": {[]string{"delete_note(id)", "create_note(title)", "delete_note_reply(note_id, reply_id)"}, `{"id":"N-1"}`, resource.Partial, nil},
		"an argument with no field":  {[]string{"update_note(id, title?, dry_run?: boolean)"}, `{"id":"N-1","title":"New"}`, resource.Exact, []string{"dry_run"}},
		"a message":                  {[]string{"send_mail(to)", "update_note(id, title?)"}, `{"to":"ana"}`, resource.None, nil},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, slices.Concat(c.tools, reads)...)
			source := b.world.Sources["c"]
			preview := plan.Previews(source)[0]
			b.direct(preview.Name, c.args)
			for _, need := range plan.Needs(b.Intent, b.world) {
				b.world.Current[need.Key()] = object(note)
			}
			call := plan.Make(b.Intent, b.world).Calls[0]
			if !reflect.DeepEqual(preview.Undo, call.Undo) || preview.Final != call.Final {
				t.Errorf("the tool is graded %+v, and its call %+v, final %v", preview, call.Undo, call.Final)
			}
			if preview.Undo.Grade != c.grade || !slices.Equal(preview.Except, c.except) {
				t.Errorf("got %+v, want %q, except with %v", preview, c.grade, c.except)
			}
		})
	}
}

func TestADeletedBranchIsNotPromisedBackAtAnotherCommit(t *testing.T) {
	b := newBench(t, "list_branches()", "create_branch(name, start_point?)", "delete_branch(name)")
	branch := object(`{"name":"old","commit":"06ba02b"}`)
	b.edit(branch, nil, branch)
	if undo := plan.Make(b.Intent, b.world).Calls[0].Undo; !undo.Loses() || !slices.Equal(undo.Lost, []string{"commits"}) {
		t.Errorf("it is graded %+v", undo)
	}
}
