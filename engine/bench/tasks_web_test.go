package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// addContact does so as a browser that is logged in would.
func (o *office) addContact(name, email, team string) {
	form := url.Values{"name": {name}, "email": {email}, "team": {team}}
	request := httptest.NewRequestWithContext(o.tb.Context(), http.MethodPost, "/add?"+form.Encode(), nil)
	request.Header.Set("Cookie", "session=ana")
	o.contacts.Load().ServeHTTP(httptest.NewRecorder(), request)
}

var newContacts = []string{"Bo", "Chen", "Dara"}

func addContacts(o *office) {
	for _, name := range newContacts {
		o.addContact(name, strings.ToLower(name)+"@shop.test", "Support")
	}
}

// submit names elements by selector, which spares a turn for each page's new references.
func submit(button string, labelsAndValues ...string) []call {
	var form []any
	for pair := range slices.Chunk(labelsAndValues, 2) {
		form = append(form, value.Of("name", pair[0], "type", "textbox", "target", "text="+pair[0], "value", pair[1]))
	}
	return []call{use("web__browser_fill_form", "fields", form), use("web__browser_click", "target", "button:text('"+button+"')")}
}

func navigate(address string) call { return use("web__browser_navigate", "url", address) }

var snapshot = use("web__browser_snapshot")

const peerSubmit = `const submit = (button, values) => {
  peer.web_browser_fill_form({ fields: Object.entries(values).map(([name, value]) => ({ name, type: "textbox", target: "text=" + name, value })) });
  peer.web_browser_click({ target: "button:text('" + button + "')" });
};
`

var webTasks = []task{{
	name: "a page's title", oneStep: true,
	prompt: "What is the title of the page at $SITE/catalogue?", reply: "Northwind wholesale.", tells: []string{"Northwind wholesale"},
	direct: func(c *chat) { c.turn(navigate("$SITE/catalogue")) },
	words:  "browser navigate",
	peer:   []string{`return peer.web_browser_navigate({ url: "$SITE/catalogue" })`},
}, {
	name:   "compare 4 pages",
	prompt: "What is the cheapest item in the catalogue at $SITE/catalogue?", reply: "The small compass, at €3.40.", tells: []string{"Small compass", "3.40", "Large lantern"},
	direct: func(c *chat) {
		c.turn(navigate("$SITE/catalogue"), snapshot)
		var calls []call
		for page := 2; page <= 4; page++ {
			calls = append(calls, navigate(fmt.Sprint("$SITE/catalogue?page=", page)), use("web__browser_evaluate", "function", "() => document.body.innerText"))
		}
		c.turn(calls...)
	},
	words: "browser navigate snapshot evaluate",
	peer: []string{`peer.web_browser_navigate({ url: "$SITE/catalogue" }); return peer.web_browser_snapshot({})`,
		`return [2, 3, 4].map(page => {
  peer.web_browser_navigate({ url: "$SITE/catalogue?page=" + page });
  return peer.web_browser_evaluate({ function: "() => document.body.innerText" });
})`},
}, {
	name:   "log in, add 3 contacts",
	prompt: "At $SITE, log in as ana with the password " + testkit.ContactsPassword + ". Add Bo, Chen and Dara as contacts, with addresses like bo@shop.test. Then tell me who is in the list.",
	reply:  "The list now has Bo, Chen and Dara.", tells: []string{"chen@shop.test", "dara@shop.test"},
	done: addContacts, stays: addContacts,
	direct: func(c *chat) {
		c.turn(navigate("$SITE"), snapshot)
		c.turn(append(submit("Log in", "User", "ana", "Password", testkit.ContactsPassword), snapshot)...)
		var calls []call
		for _, name := range newContacts {
			calls = append(calls, submit("Create", "Name", name, "Email address", strings.ToLower(name)+"@shop.test")...)
		}
		c.turn(append(calls, snapshot)...)
	},
	words: "browser navigate snapshot fill form click",
	peer: []string{`peer.web_browser_navigate({ url: "$SITE" }); return peer.web_browser_snapshot({})`,
		peerSubmit + `submit("Log in", { User: "ana", Password: "` + testkit.ContactsPassword + `" });
return peer.web_browser_snapshot({})`,
		peerSubmit + `for (const Name of ["Bo", "Chen", "Dara"]) submit("Create", { Name, "Email address": Name.toLowerCase() + "@shop.test" });
return peer.web_browser_snapshot({})`},
}}
