package catalog

import (
	"fmt"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func outlineOf(budget int, all ...Named) string {
	lines := make([][]*line, len(all))
	for i, n := range all {
		lines[i] = n.lines()
	}
	return outline(all, lines, budget)
}

func TestAnOutlineDeclaresNothingTwice(t *testing.T) {
	c := inferred(t, `list_tickets(status:open|closed cursor)
		get_ticket(id!)
		create_ticket(title! kind)
		update_ticket(id! title labels:[string] due"A day, as YYYY-MM-DD. Optional.")
		add_comment(ticket! body!)
		search_people(name!)
		get_old_feed(): DEPRECATED: use list_tickets.
		digest(to!): Email a summary.`)
	people := value.MustParse(`{"ok": true, "data": {"people": [{"name": "Ana", "teams": ["a"]}], "total": 1}}`)
	seen := &Seen{
		Tools:       map[string]*Shape{"search_people": ShapeOf(people)},
		Collections: map[string]*Shape{"ticket": ShapeOf(value.Of("id", "T-1", "html_url", "x", "votes", 3))},
	}
	want := `desk.ticket: {title,labels:[],due /* A day, as YYYY-MM-DD */,comments:[{body}] /* add only */; readonly id,kind,votes} .all({status?:open|closed}) .get(id) .create({title})
desk.search_people({name}): {data:{people:[{name,teams:[]}]}}
desk.digest({to}) // Email a summary
`
	if got := outlineOf(2000, Named{Name: "desk", Catalog: c, Seen: seen}); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestAnOutlineSharesItsRoom(t *testing.T) {
	tools := "send_mail(to! subject body)\n"
	db := Named{Name: "db", Catalog: inferred(t, "execute_sql(sql!): Run SQL"), Seen: &Seen{}}
	for i := range 100 {
		tools += fmt.Sprintf("purge_old_spam_rule%d(id! reason)\n", i)
		db.Seen.Tables = append(db.Seen.Tables, Table{
			Name: fmt.Sprint("t", i), SQL: fmt.Sprint("t", i), Key: []string{"id"},
			Columns: []Column{{Name: "id", Type: "number"}, {Name: "paid", Type: "boolean | null"}, {Name: "owner", Type: "number", Note: "→ people.id"}},
		})
	}
	mail := Named{Name: "mail", Catalog: inferred(t, strings.TrimSpace(tools))}
	text := outlineOf(1500, db, mail)
	for _, want := range []string{"db.execute_sql({sql})", "db.t0: {id,paid:boolean,owner→people}\n", "// Not shown of db: t", "mail.send_mail(", "// Not shown of mail: purge_{old_spam_rule"} {
		if !strings.Contains(text, want) || len(text) > 1500 || strings.Count(text, shortRows) != 1 {
			t.Fatalf("no %q in %d bytes:\n%s", want, len(text), text)
		}
	}
	const rare = "mail.purge_old_spam_rule77("
	mail.LookedUp = func(name string) bool { return name == "purge_old_spam_rule77" }
	if later := outlineOf(1500, db, mail); strings.Contains(text, rare) || !strings.Contains(later, rare) {
		t.Errorf("what was looked up must come first:\n%s", later)
	}
}

func TestADeepCollectionIsOutlinedWhole(t *testing.T) {
	text := strings.Join(Overview(demos(t)[1:], 1900, 1900, 1800, 1800), "")
	for _, want := range []string{outlineRule, "test_lab.testcase: {", "steps:[{", "actions:[{", "controls:[{", "|…"} {
		if !strings.Contains(text, want) {
			t.Fatalf("no %q in:\n%s", want, text)
		}
	}
}
