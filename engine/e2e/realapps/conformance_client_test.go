package realapps

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// onLoopback keeps the suite's servers off the network.
const onLoopback = `const net = require("net"), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, ...rest) {
  const handle = net._createServerHandle("127.0.0.1", Number(port), 4); // bound at once, as the suite expects
  return listen.call(this, handle, rest.find(arg => typeof arg == "function"));
};`

// conformance returns a command of the suite.
func conformance(t *testing.T, args ...string) *exec.Cmd {
	dir := t.TempDir()
	preload := filepath.Join(dir, "loopback.cjs")
	testkit.Must(t, os.WriteFile(preload, []byte(onLoopback), 0o600))
	script := filepath.Join(testkit.AppsDir(t), "node_modules", "@modelcontextprotocol", "conformance", "dist", "index.js")
	cmd := exec.CommandContext(t.Context(), testkit.Program(t, "node"), append([]string{"--require", preload, script}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "NO_COLOR=1"}
	return cmd
}

var scenarioLine = regexp.MustCompile(`(?m)^  - (\S+) \[(.*)\]$`)

// scenarios returns those that the suite lists for a client or a server, but for the optional extensions.
func scenarios(t *testing.T, side string) (names []string) {
	out, err := conformance(t, "list", "--"+side).Output()
	testkit.Must(t, err)
	for _, line := range scenarioLine.FindAllStringSubmatch(string(out), -1) {
		if line[2] != "extension" {
			names = append(names, line[1])
		}
	}
	if len(names) < 20 {
		t.Fatalf("the suite lists only:\n%s", out)
	}
	return names
}

// handOver is the suite's client command. It tells the test where the scenario's server is, and ends when the test has done.
const handOver = `await fetch(process.argv[2], { method: "POST", body: JSON.stringify({
  ...JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}"), url: process.argv[3] }) });`

// A scene is what a scenario gives its client.
type scene struct {
	URL          string `json:"url"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
}

// metadataDocument is the client id that the suite wants where a server takes such documents. Nothing fetches it.
const metadataDocument = "https://conformance-test.local/client-metadata.json"

func TestConformanceAsAClient(t *testing.T) {
	testkit.AppsDir(t)
	testkit.Binary(t)
	for _, name := range scenarios(t, "client") {
		t.Run(name, func(t *testing.T) {
			attempts := 1
			if name == "sse-retry" { // it wants a delay kept to within 200 ms, which a busy machine may miss
				attempts = 5
			} else {
				t.Parallel()
			}
			retry(t, attempts, func() (string, error) { return playClient(t, name) })
		})
	}
}

// retry fails the test if every attempt does.
func retry(t *testing.T, attempts int, try func() (report string, err error)) {
	for attempt := 1; ; attempt++ {
		report, err := try()
		if err == nil {
			return
		}
		t.Logf("attempt %d: %v\n%s", attempt, err, report)
		if attempt == attempts {
			t.FailNow()
		}
	}
}

// playClient runs one scenario. The suite fails on a warning too.
func playClient(t *testing.T, name string) (report string, err error) {
	scenes, done := make(chan scene, 1), make(chan struct{})
	desk := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var s scene
		_ = json.NewDecoder(req.Body).Decode(&s) // then it has no url, and the scenario fails
		scenes <- s
		select {
		case <-done:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(desk.Close)
	script := filepath.Join(t.TempDir(), "hand-over.mjs")
	testkit.Must(t, os.WriteFile(script, []byte(handOver), 0o600))
	var out strings.Builder
	suite := conformance(t, "client", "--scenario", name, "--timeout", "120000", "--command", "node "+script+" "+desk.URL)
	suite.Stdout, suite.Stderr = &out, &out
	testkit.Must(t, suite.Start())
	ended := make(chan error, 1)
	go func() { ended <- suite.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("the suite ended before it started its client: %v\n%s", err, out.String())
	case s := <-scenes:
		if name == "auth/basic-cimd" {
			s.ClientID = metadataDocument
		}
		useAsAPerson(t, s)
	}
	close(done)
	err = <-ended
	return out.String(), err
}

// useAsAPerson has an AI call each of the server's tools, and signs in as long as an answer says to.
func useAsAPerson(t *testing.T, s scene) {
	h := testkit.NewHome(t)
	h.Set("it", "url", s.URL, "mode", "auto")
	if s.ClientID != "" {
		h.Set("it", "oauth", value.Of("clientId", s.ClientID, "clientSecret", s.ClientSecret))
	}
	for range 10 {
		said := callEveryTool(t, h)
		t.Log(said)
		if strings.Contains(said, "HTTP 403") && strings.Contains(said, "may have been made") {
			t.Errorf("a refusal is left in doubt:\n%s", said)
		}
		if !strings.Contains(said, "mcpdelta login it") || !signIn(t, h) {
			return
		}
	}
	t.Error("it goes on asking for a sign-in")
}

func callEveryTool(t *testing.T, h *testkit.Home) string {
	listed := h.Run("inspect", "it", "--json")
	if listed.Code != 0 {
		return listed.Stdout + listed.Stderr
	}
	ai := h.Connect(testkit.NewClient(&mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	}), nil)
	defer func() { _ = ai.Close() }()
	var said strings.Builder
	for tool, args := range suiteTools {
		if slices.Contains(strings.Split(listed.Stdout, `"`), tool) {
			said.WriteString(ai.Call("delta", "code", `return await it["`+tool+`"](`+args+`)`).Text)
		}
	}
	return said.String()
}

// suiteTools are the tools of the scenarios' servers, with their arguments.
var suiteTools = map[string]string{
	"add_numbers": "{ a: 2, b: 3 }", "test-tool": "{}", "test_reconnection": "{}", "test_client_elicitation_defaults": "{}",
}

// signIn runs mcpdelta login, and plays the browser.
func signIn(t *testing.T, h *testkit.Home) bool {
	login := h.Command("login", "it")
	notes, err := login.StderrPipe()
	testkit.Must(t, err)
	testkit.Must(t, login.Start())
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		t.Log(lines.Text())
		if address, ok := strings.CutPrefix(lines.Text(), "Sign in at "); ok {
			resp, err := http.Get(address)
			testkit.Must(t, err)
			testkit.Must(t, resp.Body.Close())
		}
	}
	return login.Wait() == nil
}
