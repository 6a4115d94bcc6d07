package e2e

import (
	"html/template"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

var contactsPage = template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8"><title>Contacts</title>
{{if .SignedIn}}
<h1>New contact</h1>
<form method="post" action="/add">
  <label>Name <input name="name" required></label>
  <label>Email address <input name="email" type="email"></label>
  <label>Team <select name="team"><option>Support</option><option>Sales</option></select></label>
  <button>Create</button>
</form>
<h1>Contacts</h1>
<table>{{range .Contacts}}<tr>{{range .}}<td>{{.}}</td>{{end}}</tr>{{end}}</table>
{{else}}
<h1>Log in</h1>
<form method="post" action="/login">
  <label>User <input name="user"></label>
  <label>Password <input name="password" type="password"></label>
  <button>Log in</button>
</form>
{{end}}`))

const contactsPassword = "plum-Otter-4417"

// A contactsSite is a web app with a login, whose contacts are kept on the server.
type contactsSite struct {
	mu       sync.Mutex
	contacts [][]string
}

func (s *contactsSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := r.Cookie("session")
	switch signedIn := err == nil; {
	case r.Method == http.MethodGet:
		_ = contactsPage.Execute(w, map[string]any{"SignedIn": signedIn, "Contacts": s.contacts})
		return
	case r.URL.Path == "/login" && r.FormValue("user") == "ana" && r.FormValue("password") == contactsPassword:
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "ana"})
	case r.URL.Path == "/add" && signedIn:
		s.contacts = append(s.contacts, []string{r.FormValue("name"), r.FormValue("email"), r.FormValue("team")})
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s *contactsSite) rows() (rows []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, contact := range s.contacts {
		rows = append(rows, strings.Join(contact, " | "))
	}
	return rows
}

func TestALiveProgramInARealBrowser(t *testing.T) {
	t.Parallel()
	flags := []string{"--headless", "--isolated", "--executable-path", testkit.Chromium(t)}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	home := testkit.NewHome(t)
	home.Set("web", "command", testkit.NodeBin(t, "playwright-mcp"), "args", flags, "mode", "auto")
	site := &contactsSite{}
	server := httptest.NewServer(site)
	defer server.Close()
	home.OK("api", "web") // so that its tools are known when the conversation starts
	app := home.Serve()
	testkit.Contains(t, app.Upfront(), "web.goto(url: string)", "web.fill(")

	// The program is the manual's own.
	examples := manualExamples(t)
	program := examples[slices.IndexFunc(examples, example.isLive)].code
	args := value.Of("site", server.URL, "password", contactsPassword)
	if planned := app.Call("delta", "code", program, "args", args); !planned.IsError || !strings.Contains(planned.Text, "live: true") {
		t.Errorf("without live, the answer is:\n%s", planned.Text)
	}

	answer := app.OK("delta", "code", program, "args", args, "live", true)
	want := []string{"Bo | bo@shop.test | Sales", "Chen | chen@shop.test | Sales", "Dara | dara@shop.test | Sales"}
	if got := site.rows(); !slices.Equal(got, want) {
		t.Errorf("the site holds %q", got)
	}
	testkit.Contains(t, answer, want...)

	// A wrong label lists the candidates, and what was made before it.
	failed := app.Call("delta", "live", true, "code", `await web.fill({ Name: "Eve" }); await web.press("Save")`)
	testkit.Contains(t, failed.Text, `no button or link « Save » → there is`, `"Create"`, "stay made", `text: "Eve"`)
	if !failed.IsError || len(site.rows()) != len(want) {
		t.Errorf("isError is %v, and the site holds %q", failed.IsError, site.rows())
	}

	// The browser keeps its session from one program to the next.
	done := app.OK("delta", "live", true, "args", args, "code",
		`await web.goto(args.site + "/form"); await web.fill({ Name: "Ana" }); await web.press("Create"); return "done";`)
	if want = append(want, "Ana |  | Support"); !strings.HasPrefix(done, "Returned: done\n") || !slices.Equal(site.rows(), want) {
		t.Errorf("the answer is %q, and the site holds %q", done, site.rows())
	}

	testkit.Must(t, app.Close())
	if history := home.History("log", "--all", "-p"); strings.Contains(history, contactsPassword) || !strings.Contains(history, "bo@shop.test") {
		t.Errorf("the history should hold the calls, and not the password:\n%s", history)
	}
}
