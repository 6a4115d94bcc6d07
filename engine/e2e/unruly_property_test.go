package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// agreeable returns an AI app whose user approves everything, and the count of the questions.
func agreeable(home *testkit.Home) (*testkit.Session, *atomic.Int32) {
	asked := &atomic.Int32{}
	return home.Connect(testkit.NewClient(&mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked.Add(1)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		},
	}), nil), asked
}

// randomStep returns a line of a program on one page, and does to a model what its author means by it.
func randomStep(random *rand.Rand, model *unruly, id string) string {
	page := model.rows["page"][model.find("page", "id", id)]
	get := fmt.Sprintf("(await c.page.get(%q))", id)
	switch random.IntN(10) {
	case 0:
		page.Set("body", page.Str("body")+" More.")
		return get + `.body += " More.";`
	case 1:
		page.Set("body", "New text.")
		return get + `.body = "New text.";`
	case 2:
		page.Set("body", "Sent as it is.")
		return fmt.Sprintf(`await c.update_page({ id: %q, body: "Sent as it is." });`, id)
	case 3:
		page.Set("title", "Renamed "+id)
		return fmt.Sprintf(`%s.title = "Renamed %s";`, get, id)
	case 4:
		page.Set("tags", append(page.List("tags"), "new"))
		return get + `.tags.push("new");`
	case 5:
		page.Obj("fields").Set("owner", "bo")
		return get + `.fields.owner = "bo";`
	case 6:
		_, _ = model.write("delete", "page", value.Of("id", id))
		return fmt.Sprintf(`await c.page.delete(%q);`, id)
	case 7:
		_, _ = model.write("create", "page", value.Of("title", "Copy of "+id, "body", page.Str("body")))
		return fmt.Sprintf(`await c.page.create({ title: "Copy of %s", body: %s.body });`, id, get)
	case 8:
		_, _ = model.write("create", "page", value.Of("title", "Page "+id, "body", "A namesake."))
		return fmt.Sprintf(`await c.page.create({ title: "Page %s", body: "A namesake." });`, id)
	}
	_, _ = model.write("create", "task", value.Of("title", "Look at "+id, "page_id", id))
	return fmt.Sprintf(`await c.create_task({ title: "Look at %s", page_id: %[1]q });`, id)
}

// MCPDELTA_TEST_SEEDS=N tries more than the usual seeds.
func TestThePromisesHoldOnAnUnrulyService(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("MCPDELTA_TEST_SEEDS"))
	usual := 16
	if testkit.RunsHeavy() {
		usual = 150
	}
	for seed := range cmp.Or(seeds, usual) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			tryUnruly(t, rand.New(rand.NewPCG(uint64(seed), 13)))
		})
	}
}

func tryUnruly(t *testing.T, random *rand.Rand) {
	service, model := newUnruly(), newUnruly()
	for _, habit := range []string{flagsCuts, marksCuts, escapes, listsShort, mergesMaps, wipesOmitted, dedupes, cascades, mute} {
		if random.IntN(4) == 0 {
			service.habits = append(service.habits, habit)
		}
	}
	if service.has(cascades) {
		model.habits = []string{cascades}
	}
	accidents := []string{"", "", "", refusal, politeNo, outage, madeInOutage, rateLimit, oneBadRead, noGets}
	service.accident, service.at = accidents[random.IntN(len(accidents))], 1+random.IntN(3)
	var program []string
	for _, page := range random.Perm(4)[:1+random.IntN(4)] {
		program = append(program, randomStep(random, model, fmt.Sprint("p", page+1)))
	}

	home := testkit.NewHome(t)
	service.serve(t, home)
	ai, questions := agreeable(home)
	before, story := service.holds(), fmt.Sprintf("habits: %q\naccident: %q at %d\n%s", service.habits, service.accident, service.at, strings.Join(program, "\n"))
	want := func(promise string, lines []string) {
		t.Helper()
		if got := service.holds(); !slices.Equal(got, lines) {
			t.Fatalf("%s\n\n%s\n\nit holds:\n%s\nwant:\n%s\nwrites:\n%s", promise, story, strings.Join(got, "\n"), strings.Join(lines, "\n"), strings.Join(service.log, "\n"))
		}
	}
	answer := ai.Call("delta", "code", strings.Join(program, "\n")).Text
	asked := questions.Load() > 0
	story += fmt.Sprintf("\n\nasked: %t\n%s", asked, answer)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(answer, word) })
	}
	switch {
	case says("read back ✓"):
		want("a ✓ for what the service does not hold", model.holds())
	case says("Nothing changed", "changed no object"), says("✓ Put back") && !says("\n!", "\n?", "\n✗"):
		want("it said that all is as before", before)
	}

	service.change(func() { service.accident = "" })
	if says("Undo: ", "Undo what stays: ") {
		undone := ai.Call("delta_apply", "undo", testkit.TaskID(t, answer)).Text
		if story += "\n\n" + undone; !says("Nothing takes back", "takes back only part", "could not be saved first") {
			want("the undo that was offered does not restore it", before)
		}
	}
	if now := service.holds(); !asked && slices.ContainsFunc(before, func(line string) bool { return !slices.Contains(now, line) }) {
		want("something was lost without a question", before)
	}
}
