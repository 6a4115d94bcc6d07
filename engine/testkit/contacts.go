package testkit

import (
	"html/template"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
)

// Playwright returns the command line of the real Playwright MCP server, on a headless Chromium, for a Heavy test.
func Playwright(t testing.TB) (command string, flags []string) {
	t.Helper()
	flags = []string{"--headless", "--isolated", "--executable-path", Chromium(t)}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	return NodeBin(t, "playwright-mcp"), flags
}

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

// ContactsPassword logs the user ana in to a ContactsSite.
const ContactsPassword = "plum-Otter-4417"

// A ContactsSite is a web app with a login, whose contacts are kept on the server.
type ContactsSite struct {
	mu       sync.Mutex
	contacts [][]string
}

func (s *ContactsSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := r.Cookie("session")
	switch signedIn := err == nil; {
	case r.Method == http.MethodGet:
		_ = contactsPage.Execute(w, map[string]any{"SignedIn": signedIn, "Contacts": s.contacts})
		return
	case r.URL.Path == "/login" && r.FormValue("user") == "ana" && r.FormValue("password") == ContactsPassword:
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "ana"})
	case r.URL.Path == "/add" && signedIn:
		s.contacts = append(s.contacts, []string{r.FormValue("name"), r.FormValue("email"), r.FormValue("team")})
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// Rows returns the contacts, each as "name | email | team".
func (s *ContactsSite) Rows() (rows []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, contact := range s.contacts {
		rows = append(rows, strings.Join(contact, " | "))
	}
	return rows
}
