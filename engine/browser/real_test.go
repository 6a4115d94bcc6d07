package browser

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// connect starts a browser server, and returns its helpers and the way to call it.
func connect(t *testing.T, argv ...string) (*Browser, Call) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = t.TempDir() // it writes files where it runs
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	listing, err := session.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	raw, err := json.Marshal(listing.Tools)
	testkit.Must(t, err)
	return detect(t, raw), func(ctx context.Context, tool string, args *value.Object) (string, error) {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			return "", err
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return "", errors.New(text)
		}
		return text, nil
	}
}

func TestAFormInARealBrowser(t *testing.T) {
	command, flags := testkit.Playwright(t)
	argv := append([]string{command}, flags...)
	if other := os.Getenv("MCPDELTA_TEST_BROWSER"); other != "" { // the command of another browser server
		argv = strings.Fields(other)
	}
	b, call := connect(t, argv...)
	site := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	defer site.Close()

	const sent = "Sent name=Ana&company=&password=s3cret&search=tea&phone=555&quantity=2&due=2026-03-05&notes=a%3A+%22b%22" +
		"&country=pt&gift=on&size=l&billing=&shipping=Porto&colour=Blue"
	for _, step := range []struct{ helper, args, want string }{
		{"goto", `["` + site.URL + `/form.html"]`, `Order: "new"`},
		{"fill", `[{"Name":"Ana","password":"s3cret","Search":"tea","Phone":555,"Quantity":2,"Due":"2026-03-05","Notes":"a: \"b\"","Gift wrap":true,"Size":"Large"}]`, ""},
		{"fill", `[{"City":"Porto"}]`, `fits 2 elements: textbox "City" in "Billing", textbox "City" in "Shipping"`},
		{"fill", `[{"City":"Porto"},{"in":"Shipping"}]`, ""},
		{"select", `["Country","portugal"]`, ""},
		{"select", `["Colour","Blue"]`, ""},
		{"tick", `["Newsletter",false]`, ""},
		{"tick", `["Gift wrap"]`, ""},
		{"press", `["Sned"]`, `did you mean "Send"?`},
		{"press", `["Send"]`, ""},
		{"waitFor", `["Sent"]`, ""},
		{"read", `[]`, sent},
		{"read", `["Order"]`, "[Password: •••]"},
		{"press", `["Delete",{"in":"Ana"}]`, ""},
		{"read", `[]`, "Who | Seats |\nAnabel | 2 | [Delete]\n- One\n- Two [more]"},
		{"press", `["Open details"]`, ""},
		{"waitFor", `["Opened"]`, ""},
		{"press", `["Wipe"]`, "a dialog is open: « Really? »"},
		{"read", `[]`, `press("OK")`},
		{"press", `["OK"]`, ""},
		{"waitFor", `["Wiped"]`, ""},
		{"fill", `["Name","Bo"]`, ""},
		{"press", `["Enter"]`, ""},
		{"waitFor", `["name=Bo"]`, ""},
	} {
		if got := do(t, b, call, step.helper, step.args); !strings.Contains(got, step.want) || step.want == "" && got != "" {
			t.Fatalf("%s%s\n got %s\nwant %s", step.helper, step.args, got, step.want)
		}
	}
}
