package e2e

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestALiveProgramInARealBrowser(t *testing.T) {
	t.Parallel()
	command, flags := testkit.Playwright(t)
	home := testkit.NewHome(t)
	home.Set("web", "command", command, "args", flags, "mode", "auto")
	site := &testkit.ContactsSite{}
	server := httptest.NewServer(site)
	defer server.Close()
	home.OK("api", "web") // so that its tools are known when the conversation starts
	app := home.Serve()
	testkit.Contains(t, app.Upfront(), "web.goto(url)", "web.fill(")

	// The program is the manual's own.
	examples := manualExamples(t)
	program := examples[slices.IndexFunc(examples, example.isLive)].code
	args := value.Of("site", server.URL, "password", testkit.ContactsPassword)
	if planned := app.Call("delta", "code", program, "args", args); !planned.IsError || !strings.Contains(planned.Text, "live: true") {
		t.Errorf("without live, the answer is:\n%s", planned.Text)
	}

	answer := app.OK("delta", "code", program, "args", args, "live", true)
	want := []string{"Bo | bo@shop.test | Sales", "Chen | chen@shop.test | Sales", "Dara | dara@shop.test | Sales"}
	if got := site.Rows(); !slices.Equal(got, want) {
		t.Errorf("the site holds %q", got)
	}
	testkit.Contains(t, answer, want...)

	// A wrong label lists the candidates, and what was made before it.
	failed := app.Call("delta", "live", true, "code", `await web.fill({ Name: "Eve" }); await web.press("Save")`)
	testkit.Contains(t, failed.Text, `no button or link « Save » → there is`, `"Create"`, "stay made", `text: "Eve"`)
	if !failed.IsError || len(site.Rows()) != len(want) {
		t.Errorf("isError is %v, and the site holds %q", failed.IsError, site.Rows())
	}

	// The browser keeps its session from one program to the next.
	done := app.OK("delta", "live", true, "args", args, "code",
		`await web.goto(args.site + "/form"); await web.fill({ Name: "Ana" }); await web.press("Create"); return "done";`)
	if want = append(want, "Ana |  | Support"); !strings.HasPrefix(done, "Returned: done\n") || !slices.Equal(site.Rows(), want) {
		t.Errorf("the answer is %q, and the site holds %q", done, site.Rows())
	}

	testkit.Must(t, app.Close())
	if history := home.History("log", "--all", "-p"); strings.Contains(history, testkit.ContactsPassword) || !strings.Contains(history, "bo@shop.test") {
		t.Errorf("the history should hold the calls, and not the password:\n%s", history)
	}
}
