package bench

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// This file fixes the tasks, their data and the direct side. They are not to be
// reshaped to reach a target: only the product, and its side in product_test.go, may change.

// A scene is a task's service, freshly set up.
type scene struct {
	server
	prompt string
	// check fails unless the service holds the end state, and the last answers hold what the reply tells.
	check func(answers []string)
	site  string
}

// A task is something that a user asks for.
type task struct {
	set    func(tb testing.TB) scene
	reply  string // the model's last words, the same on both sides
	direct func(c *chat, s scene) []string
}

func object(text string) *value.Object { return value.MustParse(text).(*value.Object) }

func objects(o *value.Object, name string) (list []*value.Object) {
	for _, item := range o.List(name) {
		list = append(list, item.(*value.Object))
	}
	return list
}

func builtin(name string, c *testkit.Connector) server {
	return server{name: name, command: c.Command, args: c.Args}
}

var release = task{
	set: func(tb testing.TB) scene {
		lab := testkit.NewConnector(tb, "testlab", "--size", "50")
		want := strings.ReplaceAll(lab.State().String(), "v2.3", "v2.4")
		return scene{
			server: builtin("testlab", lab),
			prompt: "We shipped v2.4. In the test folder Shop, every step that still says v2.3 must say v2.4.",
			check: func([]string) {
				if lab.State().String() != want {
					tb.Fatal("the test cases are not the old ones with the new release")
				}
			},
		}
	},
	reply: "Done: v2.3 is now v2.4 in 67 places, across the 50 test cases of Shop.",
	direct: func(c *chat, _ scene) []string {
		var gets, updates []call
		for _, t := range objects(object(c.turn(use("testlab_testcase_list", "testFolder", "Shop"))[0]), "testcases") {
			gets = append(gets, use("testlab_testcase_get", "testFolder", "Shop", "testcase", t.Get("testcaseId"), "withSteps", true))
		}
		fix := func(tool string, line *value.Object, keys ...any) {
			for _, name := range []string{"value1", "value2"} {
				if text := line.Str(name); strings.Contains(text, "v2.3") {
					updates = append(updates, use(tool, append(keys, "updates", value.Of(name, strings.ReplaceAll(text, "v2.3", "v2.4")))...))
				}
			}
		}
		for _, answer := range c.turn(gets...) {
			t := object(answer)
			for _, step := range objects(t, "steps") {
				for _, action := range objects(step, "actions") {
					keys := []any{"testFolder", "Shop", "testcase", t.Get("testcaseId"), "stepId", step.Get("stepId"), "actionId", action.Get("actionId")}
					fix("testlab_testcase_step_action_update", action, keys...)
					for _, control := range objects(action, "controls") {
						fix("testlab_testcase_step_action_control_update", control, append(slices.Clip(keys), "controlId", control.Get("controlId"))...)
					}
				}
			}
		}
		return c.turn(updates...)
	},
}

const lateComment = "Closed: past its due date."

var lateTickets = task{
	set: func(tb testing.TB) scene {
		desk := testkit.NewConnector(tb, "tickets", "--size", "50")
		before := objects(desk.State(), "tickets")
		return scene{
			server: builtin("tickets", desk),
			prompt: `Today is ` + demo.Today + `. Close every open ticket that is past its due date, add the label "late" to it, and comment "` + lateComment + `"`,
			check: func([]string) {
				closed := 0
				for i, now := range objects(desk.State(), "tickets") {
					old := before[i]
					late := old.Str("status") == "open" && old.Str("due") < demo.Today
					done := now.Str("status") == "closed" && value.Equal(now.Get("labels"), append(old.List("labels"), "late")) &&
						strings.Count(value.Text(now.Get("comments")), lateComment) == 1
					if late && done {
						closed++
					} else if !value.Equal(old, now) {
						tb.Fatalf("wrongly changed: %s", now)
					}
				}
				if closed != 20 {
					tb.Fatalf("%d tickets were closed", closed)
				}
			},
		}
	},
	reply: "Done: I closed the 20 late tickets, labelled them and commented on each.",
	direct: func(c *chat, _ scene) []string {
		var writes []call
		for _, t := range objects(object(c.turn(use("list_tickets", "status", "open"))[0]), "tickets") {
			if t.Str("due") < demo.Today {
				writes = append(writes,
					use("update_ticket", "id", t.Get("id"), "status", "closed", "labels", append(t.List("labels"), "late")),
					use("add_comment", "ticket", t.Get("id"), "body", lateComment))
			}
		}
		return c.turn(writes...)
	},
}

var newContacts = [][2]string{{"Bo", "bo@shop.test"}, {"Chen", "chen@shop.test"}, {"Dara", "dara@shop.test"}}

func browserScene(tb testing.TB) (scene, *testkit.ContactsSite) {
	command, flags := testkit.Playwright(tb)
	site := &testkit.ContactsSite{}
	web := httptest.NewServer(site)
	tb.Cleanup(web.Close)
	return scene{server: server{name: "web", command: command, args: flags}, site: web.URL}, site
}

// element returns the reference of an element in a page's snapshot.
func element(c *chat, snapshot, role, name string) string {
	found := regexp.MustCompile(role + ` "` + name + `"[^\n]*?\[ref=(\w+)\]`).FindStringSubmatch(snapshot)
	if found == nil {
		c.tb.Fatalf("no %s %q in:\n%s", role, name, snapshot)
	}
	return found[1]
}

var contacts = task{
	set: func(tb testing.TB) scene {
		s, site := browserScene(tb)
		s.prompt = "At " + s.site + ", log in (User ana, Password " + testkit.ContactsPassword + ", button Log in). Add three contacts (Name, Email address, button Create): " +
			"Bo bo@shop.test, Chen chen@shop.test, Dara dara@shop.test. Then tell me who is in the list."
		s.check = func(answers []string) {
			for i, contact := range newContacts {
				if rows := site.Rows(); len(rows) != len(newContacts) || !strings.HasPrefix(rows[i], contact[0]+" | "+contact[1]) {
					tb.Fatalf("the site holds %q", rows)
				}
				testkit.Contains(tb, strings.Join(answers, "\n"), contact[1])
			}
		}
		return s
	},
	reply: "The list now has Bo, Chen and Dara.",
	// Each form is a new page, whose references the model must see before it can fill it in.
	direct: func(c *chat, s scene) []string {
		answers := c.turn(use("browser_navigate", "url", s.site), use("browser_snapshot"))
		submit := func(button string, fields ...string) {
			page := answers[len(answers)-1]
			var form []any
			for pair := range slices.Chunk(fields, 2) {
				form = append(form, value.Of("name", pair[0], "type", "textbox", "target", element(c, page, "textbox", pair[0]), "value", pair[1]))
			}
			answers = c.turn(use("browser_fill_form", "fields", form), use("browser_click", "target", element(c, page, "button", button)), use("browser_snapshot"))
		}
		submit("Log in", "User", "ana", "Password", testkit.ContactsPassword)
		for _, contact := range newContacts {
			submit("Create", "Name", contact[0], "Email address", contact[1])
		}
		return answers
	},
}

const graphBefore = `{"type":"entity","name":"Ana","entityType":"person","observations":["Backend engineer","Lives in Lyon since 2019","Prefers morning meetings"]}
{"type":"entity","name":"Bo","entityType":"person","observations":["Designer","Speaks Swedish and English"]}
{"type":"entity","name":"Acme","entityType":"company","observations":["Makes kitchen tools","About 40 people"]}
{"type":"entity","name":"Falcon","entityType":"project","observations":["Mobile app for Acme","Paused in March"]}
{"type":"relation","from":"Ana","to":"Acme","relationType":"works_at"}
{"type":"relation","from":"Bo","to":"Acme","relationType":"works_at"}
{"type":"relation","from":"Bo","to":"Falcon","relationType":"leads"}`

const graphAfter = `{"type":"entity","name":"Ana","entityType":"person","observations":["Backend engineer","Prefers morning meetings","Lives in Lisbon"]}
{"type":"entity","name":"Bo","entityType":"person","observations":["Designer","Speaks Swedish and English"]}
{"type":"entity","name":"Acme","entityType":"company","observations":["Makes kitchen tools","About 40 people"]}
{"type":"entity","name":"Globex","entityType":"company","observations":[]}
{"type":"relation","from":"Bo","to":"Acme","relationType":"works_at"}
{"type":"relation","from":"Ana","to":"Globex","relationType":"works_at"}`

func memoryServer(tb testing.TB) (server, string) {
	file := filepath.Join(tb.TempDir(), "memory.jsonl")
	testkit.Must(tb, os.WriteFile(file, []byte(graphBefore), 0o600))
	return server{name: "memory", command: testkit.NodeBin(tb, "mcp-server-memory"), env: value.Of("MEMORY_FILE_PATH", file)}, file
}

var sixChanges = task{
	set: func(tb testing.TB) scene {
		memory, file := memoryServer(tb)
		return scene{
			server: memory,
			prompt: `Update your memory: Ana left Acme, and now works_at Globex, a company that you don't know yet. Forget where she lived, and note "Lives in Lisbon". Forget the project Falcon.`,
			check: func([]string) {
				graph, err := os.ReadFile(file)
				if testkit.Must(tb, err); strings.TrimSpace(string(graph)) != graphAfter {
					tb.Fatalf("the server holds:\n%s", graph)
				}
			},
		}
	},
	reply: "Done: Ana works at Globex and lives in Lisbon, and Falcon is forgotten.",
	direct: func(c *chat, _ scene) []string {
		seen := c.turn(use("open_nodes", "names", []string{"Ana", "Acme"}))[0]
		return c.turn(
			use("create_entities", "entities", []any{value.Of("name", "Globex", "entityType", "company", "observations", []any{})}),
			use("delete_relations", "relations", []any{value.Of("from", "Ana", "to", "Acme", "relationType", "works_at")}),
			use("create_relations", "relations", []any{value.Of("from", "Ana", "to", "Globex", "relationType", "works_at")}),
			use("delete_observations", "deletions", []any{value.Of("entityName", "Ana", "observations", []string{regexp.MustCompile(`Lives in [^"]*`).FindString(seen)})}),
			use("add_observations", "observations", []any{value.Of("entityName", "Ana", "contents", []string{"Lives in Lisbon"})}),
			use("delete_entities", "entityNames", []string{"Falcon"}))
	},
}

var pageQuestion = task{
	set: func(tb testing.TB) scene {
		s, _ := browserScene(tb)
		s.prompt = "What is the title of the page at " + s.site + "?"
		s.check = func(answers []string) { testkit.Contains(tb, answers[0], "Contacts") }
		return s
	},
	reply:  "Its title is Contacts.",
	direct: func(c *chat, s scene) []string { return c.turn(use("browser_navigate", "url", s.site)) },
}

var memoryQuestion = task{
	set: func(tb testing.TB) scene {
		memory, _ := memoryServer(tb)
		return scene{server: memory, prompt: "Where does Ana live?", check: func(answers []string) { testkit.Contains(tb, answers[0], "Lyon") }}
	},
	reply:  "In Lyon, since 2019.",
	direct: func(c *chat, _ scene) []string { return c.turn(use("open_nodes", "names", []string{"Ana"})) },
}
