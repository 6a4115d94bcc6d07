package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestDeclare(t *testing.T) {
	c := inferred(t, `list_tickets(status:open|closed cursor)
		get_ticket(id!)
		create_ticket(title! kind)
		update_ticket(id! title labels:[string] due"A day, as YYYY-MM-DD. Optional.")
		add_comment(ticket! body!)
		send-digest(to!): Email a digest. */ It cannot be recalled.`)
	seen := &Seen{
		Tools:       map[string]*Shape{"get_ticket": ShapeOf(value.Of("id", "T-1"))},
		Collections: map[string]*Shape{"ticket": ShapeOf(value.Of("id", "T-1", "title", "x", "votes", 3))},
	}
	want := `type Ticket = { readonly id: string; title: string; readonly kind?: string; labels?: string[]; due?: string /* A day, as YYYY-MM-DD */; comments: { readonly body: string }[] /* add only */; readonly votes: number } /* as seen */
my_desk.ticket: { all(q?: { status?: "open" | "closed" }): Promise<Ticket[]> /* one call per page */; get(key: string): Promise<Ticket>; create(o: { title: string } & Partial<Ticket>): Promise<Ticket> }
my_desk.list_tickets(a?: { status?: "open" | "closed"; cursor?: string }): Promise<any>
my_desk.get_ticket(a: { id: string }): Promise<{ id: string }> /* as seen */
my_desk.create_ticket(a: { title: string; kind?: string })
my_desk.update_ticket(a: { id: string; title?: string; labels?: string[]; due?: string })
my_desk.add_comment(a: { ticket: string; body: string })
my_desk.send_digest(a: { to: string }) // Email a digest
`
	if got := Declare(Named{Name: "my-desk", Catalog: c, Seen: seen}); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func demos(t *testing.T) []Named {
	return []Named{{Name: "tickets", Catalog: catalogOf(t, "demo tickets")}, {Name: "test.lab", Catalog: catalogOf(t, "demo testlab"), Instructions: "Read\nfirst."}}
}

func TestOverviewFitsAnyBudget(t *testing.T) {
	all := demos(t)
	backward := slices.Clone(all)
	slices.Reverse(backward)
	for _, budget := range []int{0, 30, 200, 1000, 4000, 100_000} {
		text := Overview(all, budget, budget)[0]
		if len(text) > budget || text != Overview(backward, budget, budget)[0] {
			t.Errorf("in %d bytes, it has %d, or depends on the order", budget, len(text))
		}
		whole := strings.Contains(text, Declare(all[0])) && strings.Contains(text, Declare(all[1]))
		if budget >= 1000 && (!strings.Contains(text, "tickets") || whole == strings.Contains(text, outlineRule)) {
			t.Errorf("in %d bytes, it must name each connector, and say whether more is to be had:\n%s", budget, text)
		}
	}
}

func TestALongEnumIsSpelledOutOnce(t *testing.T) {
	for _, text := range []string{readOn(t, demos(t), "api:test.lab"), readOn(t, demos(t), "api:test.lab.testcase"), Find(demos(t), "update a step")} {
		if times := strings.Count(text, `"ifStringEqual"`); times != 1 {
			t.Errorf("an enum is spelled out %d times in:\n%s", times, text)
		}
	}
}

func TestATypeLongerThanARoomRunsOn(t *testing.T) {
	fields := ""
	for i := range 150 {
		fields += fmt.Sprint(" field", i)
	}
	n := Named{Name: "s", Catalog: inferred(t, "get_note(id!)\nupdate_note(id!"+fields+")")}
	texts := Overview([]Named{n}, 1900, 1900, 1900, 1900, 1900)
	object, _, _ := strings.Cut(Declare(n), "\n")
	if len(object) < 2000 || !strings.HasSuffix(texts[0], "string;") || !strings.Contains(strings.Join(texts, ""), object+"\ns.note: {") {
		t.Errorf("%q", texts)
	}
}

func TestOnlyTheRulesThatApplyAreGiven(t *testing.T) {
	desk, plain := demos(t)[0], Named{Name: "mail", Catalog: inferred(t, "send_mail(to!)")}
	browser := Named{Name: "web", Catalog: desk.Catalog, Helpers: "web.goto(url)\n"}
	for want, all := range map[string][]Named{
		objectRule + linesRule + toolRule + changeRule: {desk},
		toolRule + liveRule:                            {browser},
		toolRule + changeRule + liveRule:               {plain, browser},
	} {
		if got := Overview(all, 2000, 10_000)[0]; !strings.HasPrefix(got, want+"Connectors: ") {
			t.Errorf("got:\n%swant:\n%s", got, want)
		}
	}
	if got := readOn(t, []Named{browser}, "api:web.goto"); got != browser.Helpers {
		t.Errorf("a helper is looked up as %s", got)
	}
}

func TestAWideAnswerIsCapped(t *testing.T) {
	wide := &value.Object{}
	for i := range 90 {
		wide.Set(fmt.Sprint("field", i), true)
	}
	seen := &Seen{Tools: map[string]*Shape{"get_stats": ShapeOf(wide)}}
	got := Declare(Named{Name: "s", Catalog: inferred(t, "get_stats(): Get stats"), Seen: seen})
	if len(got) > 550 || !strings.Contains(got, "{ field0: boolean; ") || !strings.HasSuffix(got, " more */ }> /* as seen */\n") {
		t.Error(got)
	}
}

var nextPiece = regexp.MustCompile(`Piece \d+ of \d+\. Next: delta_read \{ refs: \["(.*)"\] \}\n$`)

// readOn follows a look-up through all its pieces.
func readOn(t *testing.T, all []Named, ref string) string {
	t.Helper()
	text, err := Lookup(all, ref)
	if err != nil || len(text) >= 8000 {
		t.Fatalf("%s: %d bytes, %v", ref, len(text), err)
	}
	if next := nextPiece.FindStringSubmatch(text); next != nil {
		return strings.TrimSuffix(text, next[0]) + readOn(t, all, next[1])
	}
	return text
}

func TestLookup(t *testing.T) {
	all := demos(t)
	whole := readOn(t, all, "api:test.lab")
	for line := range strings.Lines(Declare(all[1]) + "// test_lab says: Read first.\n") {
		if !strings.Contains(whole, line) {
			t.Errorf("the pieces lack %s", line)
		}
	}
	for ref, want := range map[string]string{
		"api:":               "tickets (7 tools): ticket",
		"api:tickets.ticket": "The team's own fields",
		"api:test_lab.testlab_test_folder_create": "A test folder groups the test cases",
		"api:test.lab.testcase":                   "First operand of the control",
	} {
		if got := readOn(t, all, ref); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", ref, got)
		}
	}
	for ref, want := range map[string]string{
		"api:tikets":            `no connector "tikets" → did you mean tickets?`,
		"api:zzz":               `no connector "zzz" → there is tickets, test_lab`,
		"api:tickets.get_tiket": `tickets has no tool or collection "get_tiket" → did you mean get_ticket?`,
		"api:tickets:2":         `api:tickets has 1 piece(s), and no piece 2`,
	} {
		if _, err := Lookup(all, ref); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v", ref, err)
		}
	}
}

func TestFind(t *testing.T) {
	for words, want := range map[string]string{
		"email a digest":   "tickets.send_digest(",
		"remove a control": "test_lab.testlab_testcase_step_action_control_delete(",
		"ticket":           "type Ticket = ",
		"weather":          "Nothing in the API matches",
	} {
		if got := Find(demos(t), words); !strings.HasPrefix(got, want) || len(got) >= 8000 {
			t.Errorf("%q gives %d bytes: %.200s", words, len(got), got)
		}
	}
}
