package browser

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func detect(t *testing.T, raw []byte) *Browser {
	t.Helper()
	tools, err := catalog.ParseTools(raw)
	testkit.Must(t, err)
	return Detect(&catalog.Catalog{Tools: tools})
}

// browserOf detects tools written as "name required… ?optional…". An argument is a string unless its name says otherwise.
func browserOf(t *testing.T, tools ...string) *Browser {
	t.Helper()
	types := map[string]string{"values": "array", "accept": "boolean", "verbose": "boolean", "pageId": "number"}
	var list []any
	for _, tool := range tools {
		words := strings.Fields(tool)
		properties, required := &value.Object{}, []string{}
		for _, word := range words[1:] {
			name, optional := strings.CutPrefix(word, "?")
			kind, ok := types[name]
			if !ok {
				kind = "string"
			}
			if properties.Set(name, value.Of("type", kind)); !optional {
				required = append(required, name)
			}
		}
		list = append(list, value.Of("name", words[0], "inputSchema", value.Of("type", "object", "properties", properties, "required", required)))
	}
	b := detect(t, value.Marshal(list))
	if b != nil {
		b.patience = 0
	}
	return b
}

var listTools = []string{"navigate url", "snapshot", "double_click ref", "click ref", "type ref text", "select ref values", "press_key key", "handle_dialog accept"}

// do returns a helper's result or error as text.
func do(t *testing.T, b *Browser, call Call, helper, args string) string {
	t.Helper()
	result, err := b.Do(t.Context(), call, helper, value.MustParse(args).([]any))
	if err != nil {
		return "! " + err.Error()
	}
	text, _ := result.(string)
	return text
}

// A fakePage shows its snapshots in turn, staying on the last, and writes down every other call.
type fakePage struct {
	snapshots []string
	calls     []string
}

func (p *fakePage) call(_ context.Context, tool string, args *value.Object) (string, error) {
	switch tool {
	case "list_pages":
		return "## Pages\n1: about:blank\n2: Shop [selected]", nil
	case "snapshot":
		snapshot := p.snapshots[0]
		if len(p.snapshots) > 1 {
			p.snapshots = p.snapshots[1:]
		}
		if failure, ok := strings.CutPrefix(snapshot, "!"); ok {
			return "", errors.New(failure)
		}
		return snapshot, nil
	}
	p.calls = append(p.calls, tool+" "+value.Literal(args))
	return "", nil
}

const shop = "### Page\n- Page URL: http://shop.test/\n```yaml\n" + `- generic [ref=e1]:
  - link "Home" [ref=home]:
    - /url: /
  - 'link "Help: it''s #1" [ref=help]'
  - heading "Create" [level=2] [ref=h]
  - textbox "Name *" [ref=name]: old
  - textbox "Company name" [ref=company]
  - textbox "Email address" [ref=email]
  - textbox "Password" [ref=password]: hunter2
  - generic:
    - text: "Phone:"
    - textbox [ref=phone]
  - combobox "Country" [ref=country]:
    - option "France" [selected]
    - option "Portugal"
  - checkbox "News" [checked] [ref=news]
  - group "Size":
    - radio "Small" [checked] [ref=small]
    - radio "Large" [ref=large]
  - button "Create" [ref=create]
  - button "Remove all" [ref=all]
  - button "Inbox (3)" [ref=inbox]
  - button "Archive" [disabled] [ref=archive]
  - heading "People" [level=2]
  - table:
    - row:
      - cell "Ana"
      - cell:
        - button "Delete" [ref=ana]
    - row:
      - cell "Anabel"
      - cell:
        - button "Delete" [ref=anabel]
    - row:
      - cell "Owner"
      - cell
  - heading "Plans" [level=2]
  - generic:
    - generic:
      - generic: Free
      - generic: Yours now
    - generic:
      - generic: Pro
      - button "Buy" [ref=pro]
  - link "Home" [ref=again]:
    - /url: /
` + "```"

func TestHelpers(t *testing.T) {
	b := browserOf(t, listTools...)
	for _, c := range []struct{ helper, args, calls, says string }{
		{"goto", `["http://shop.test"]`, `navigate { url: "http://shop.test" }`, ""},
		{"fill", `[{"name":"Ana","Email":"a@b","Phone":555}]`, `type { ref: "name", text: "Ana" }; type { ref: "email", text: "a@b" }; type { ref: "phone", text: "555" }`, ""},
		{"fill", `[{"Country":"portugal","News":true,"Size":"Large"}]`, `select { ref: "country", values: ["Portugal"] }; click { ref: "large" }`, ""},
		{"fill", `["Name",""]`, `type { ref: "name", text: "" }`, ""},
		{"tick", `["News",false]`, `click { ref: "news" }`, ""},
		{"tick", `["Large",{"in":"Size"}]`, `click { ref: "large" }`, ""},
		{"press", `["Create"]`, `click { ref: "create" }`, ""},
		{"press", `["Inbox"]`, `click { ref: "inbox" }`, ""},
		{"press", `["Home"]`, `click { ref: "home" }`, ""},
		{"press", `["Help: it's #1"]`, `click { ref: "help" }`, ""},
		{"press", `["Enter"]`, `press_key { key: "Enter" }`, ""},
		{"press", `["Delete",{"in":"Ana"}]`, `click { ref: "ana" }`, ""},
		{"press", `["Delete",{"nth":2}]`, `click { ref: "anabel" }`, ""},
		{"press", `["Buy",{"in":"Pro"}]`, `click { ref: "pro" }`, ""},
		{"press", `["Buy",{"in":"Plans"}]`, `click { ref: "pro" }`, ""},
		{"read", `["People"]`, "", "# People\nAna | [Delete]\nAnabel | [Delete]\nOwner |"},
		{"read", `[]`, "", "[Name: old] [Company name: ] [Email address: ] [Password: •••]\n[Phone: ]\n[Country: France] [News: on]\nSize\n[Small: on]"},
		{"waitFor", `["anabel"]`, "", ""},

		{"press", `["Delete"]`, "", `! « Delete » fits 2 elements: button "Delete" in "Ana Delete", button "Delete" in "Anabel Delete" → `},
		{"press", `["Delete",{"in":"Owner"}]`, "", "! no « Delete » is in a row or section with « Owner »"},
		{"press", `["Buy",{"in":"Free"}]`, "", "! no « Buy » is in a row or section with « Free »"},
		{"press", `["Delete",{"nth":3}]`, "", "! there is no « Delete » number 3"},
		{"press", `["Delete",{"nth":0}]`, "", "count from 1"},
		{"press", `["Remove"]`, "", `! no button or link « Remove » → there is "Home", `},
		{"press", `["Inbox (4)"]`, "", "! no button or link"},
		{"press", `["Archive"]`, "", "! « Archive » is disabled"},
		{"fill", `[{"Namme":"x"}]`, "", `! no field « Namme » → did you mean "Name *"? · there is "Name *", "Company name", `},
		{"fill", `[{"News":"yes"}]`, "", "give it true or false"},
		{"fill", `[{"Name":null}]`, "", "! « Name * » was given null"},
		{"select", `["Country","Spain"]`, "", `! in « Country »: no option « Spain » → there is "France", "Portugal"`},
		{"tick", `["Small",false]`, "", "cannot be cleared"},
		{"waitFor", `["Ana",{"gone":true,"seconds":0}]`, "", "! « Ana » was still there after 0 s → the page reads: "},
		{"press", `["Delete",{"row":"Ana"}]`, "", "! these arguments do not fit → it takes press(label, where?); where is {in?"},
		{"goto", `[]`, "", "it takes goto(url)"},
	} {
		page := &fakePage{snapshots: []string{shop}}
		says := do(t, b, page.call, c.helper, c.args)
		if calls := strings.Join(page.calls, "; "); calls != c.calls || !strings.Contains(says, c.says) || c.says == "" && says != "" {
			t.Errorf("%s%s\n made %s\n want %s\n said %s\n want %s", c.helper, c.args, calls, c.calls, says, c.says)
		}
	}
}

func TestAPageThatChanges(t *testing.T) {
	b := browserOf(t, listTools...)
	b.patience = time.Minute
	const dialog = `!### Modal state` + "\n" + `- ["confirm" dialog with message "Sure?"]: can be handled`
	for _, c := range []struct {
		snapshots           []string
		helper, args, calls string
	}{
		{[]string{"- text: Loading", `- button "Go" [disabled] [ref=a]`, `- button "Go" [ref=b]`}, "press", `["Go"]`, `click { ref: "b" }`},
		{[]string{`- checkbox "More" [ref=a]`, `- textbox "Why" [ref=b]`}, "fill", `[{"More":true,"Why":"x"}]`, `click { ref: "a" }; type { ref: "b", text: "x" }`},
		{[]string{`- combobox "Colour" [ref=a]`, `- option "Red" [ref=b]`}, "select", `["Colour","Red"]`, `click { ref: "a" }; click { ref: "b" }`},
		{[]string{dialog}, "press", `["Cancel"]`, `handle_dialog { accept: false }`},
		{[]string{"- text: Loading", "- text: Done"}, "waitFor", `["Loading",{"gone":true}]`, ""},
	} {
		page := &fakePage{snapshots: c.snapshots}
		if says := do(t, b, page.call, c.helper, c.args); says != "" || strings.Join(page.calls, "; ") != c.calls {
			t.Errorf("%s%s made %q, said %q", c.helper, c.args, page.calls, says)
		}
	}
}

func TestTheNotationWithIDs(t *testing.T) {
	b := browserOf(t, "navigate_page pageId ?url", "snapshot pageId ?verbose", "click pageId uid", "fill pageId uid value", "list_pages")
	page := &fakePage{snapshots: []string{`## Latest page snapshot
uid=1_0 RootWebArea "Shop" url="http://shop.test/"
  uid=1_1 textbox "Say "hi"" multiline value="a
b"
    uid=1_2 generic
      uid=1_3 "a"
        InlineTextBox "a"
  uid=1_4 combobox "Country" expandable value="France"
    uid=1_5 option "France" selected
    uid=1_6 option "Portugal"
`}}
	says := do(t, b, page.call, "fill", `[{"Say \"hi\"":"x","Country":"Portugal"}]`) + do(t, b, page.call, "fill", `[{"pageId":1,"uid":"9","value":"own"}]`) +
		do(t, b, page.call, "read", `[]`)
	want := []string{`fill { pageId: 2, uid: "1_1", value: "x" }`, `fill { pageId: 2, uid: "1_4", value: "Portugal" }`, `fill { pageId: 1, uid: "9", value: "own" }`}
	if !slices.Equal(page.calls, want) || says != "Shop\n[Say \"hi\": a b] [Country: France]" {
		t.Errorf("made %q, said %q", page.calls, says)
	}
}

func TestSecrets(t *testing.T) {
	var b Browser
	got := b.Secrets("fill", []any{value.Of("User", "ana", "Your password *", "a", "API key (optional)", "b")})
	if got = append(got, b.Secrets("fill", []any{"Password", "c"})...); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyBrowsersAreDetected(t *testing.T) {
	if browserOf(t, "navigate url", "create_snapshot volume", "click ref", "type ref text") != nil {
		t.Error("a snapshot that requires a volume is not a page's")
	}
	files, _ := filepath.Glob(testkit.Path("..", "shared", "catalogs", "*.json"))
	if len(files) == 0 {
		t.Skip("the catalogs of real servers are not beside the project")
	}
	var found []string
	for _, file := range files {
		raw, err := os.ReadFile(file)
		testkit.Must(t, err)
		if detect(t, raw) != nil {
			found = append(found, filepath.Base(file))
		}
	}
	if want := []string{"chrome-devtools.json", "playwright.json"}; !slices.Equal(found, want) {
		t.Errorf("got %q, want %q", found, want)
	}
}

func TestAListThatOnlySuggestsCanBeFilledButNotSelectedIn(t *testing.T) {
	for helper, want := range map[string]string{"fill": "", "select": "! in « City », where it is now typed: no option « Ghent »"} {
		page := &fakePage{snapshots: []string{`- combobox "City" [ref=a]`}}
		got := do(t, browserOf(t, listTools...), page.call, helper, `["City","Ghent"]`)
		if !strings.HasPrefix(got, want) || (got == "") != (want == "") || page.calls[len(page.calls)-1] != `type { ref: "a", text: "Ghent" }` {
			t.Errorf("%s gave %q, and called %q", helper, got, page.calls)
		}
	}
}

func TestASecretIsNotTypedUnderALabelThatHidesIt(t *testing.T) {
	page := &fakePage{snapshots: []string{`- textbox "Confirm password" [ref=a]`}}
	got := do(t, browserOf(t, listTools...), page.call, "fill", `[{"Confirm":"hunter2"}]`)
	if !strings.Contains(got, "give its whole label") || page.calls != nil {
		t.Errorf("got %q, and the calls %q", got, page.calls)
	}
}

func TestADisabledOptionIsNotChosen(t *testing.T) {
	page := &fakePage{snapshots: []string{"- combobox \"Country\" [ref=a]:\n  - option \"Spain\" [disabled]"}}
	got := do(t, browserOf(t, listTools...), page.call, "select", `["Country","Spain"]`)
	if got != "! in « Country »: « Spain » is disabled → choose another" || page.calls != nil {
		t.Errorf("got %q, and the calls %q", got, page.calls)
	}
}
