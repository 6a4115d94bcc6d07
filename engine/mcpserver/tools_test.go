package mcpserver

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestPlanApplyAndUndoInEveryVersion(t *testing.T) {
	for _, version := range mcp.SupportedProtocolVersions() {
		t.Run(version, func(t *testing.T) {
			h, tickets := ticketsHome(t)
			app := connect(t, h, guest{version: version, name: "Cursor VSCode"})
			if got := app.InitializeResult().ProtocolVersion; got != version {
				t.Fatalf("spoke %s", got)
			}
			testkit.Contains(t, app.guide(), "tickets.ticket: {", "tickets.send_digest(", "as seen")
			id := testkit.TaskID(t, app.call("delta_read", "code", closeTicket))
			tickets.WantWrites()
			testkit.Contains(t, app.call("delta_apply", "delta", id), "Applied "+id, "read back ✓")
			testkit.Contains(t, app.call("delta_apply", "delta", id), "ERROR", "already applied")
			tickets.WantWrites(closeCall)
			testkit.Contains(t, app.call("delta_read", "refs", []string{id}), "update_ticket", "· cursor\n")
			testkit.Contains(t, app.call("delta_apply", "undo", id), "back as they were")
			tickets.WantWrites(`update_ticket { id: "T-1", status: "open" }`)
		})
	}
}

func TestArgumentsAsModelsSendThem(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{})
	for _, c := range []struct {
		tool string
		args []any
		want []string
	}{
		{"delta", []any{"code", "return args", "args", `{"n": "007", "10": null}`}, []string{`"n":"007"`}},
		{"delta", []any{"code", "return 1", "args", nil, "keep", &value.Object{}, "live", ""}, []string{"Returned: 1"}},
		{"delta", []any{"code", closeTicket, "dryRun", "true"}, []string{"1 call(s) planned"}},
		{"delta", []any{"code", closeTicket, "dry_run", true, "approve", true}, []string{"ERROR Nothing changed.", "« dry_run » → did you mean dryRun?", "« approve » → it takes code, "}},
		{"delta", []any{"code", closeTicket, "dryRun", "yes"}, []string{"ERROR", "« dryRun » must be a boolean, not a string"}},
		{"delta", []any{"code", closeTicket, "keep", `{"nam": "x"}`}, []string{"ERROR", "did you mean name?"}},
		{"delta", nil, []string{"ERROR", "missing code"}},
		{"delta_read", []any{"code", closeTicket, "live", true}, []string{"ERROR", "unknown argument « live »"}},
		{"delta_read", []any{"refs", "api:tickets.add_comment"}, []string{"tickets.add_comment(a: {"}},
		{"delta_read", []any{"refs", `["tickets", "recipes", "T-1"]`, "code", ""}, []string{"tickets.ticket: {", "✗ no ref « T-1 »"}},
		{"delta_read", []any{"refs", []string{"api:tikets"}}, []string{"ERROR", "did you mean tickets?"}},
		{"delta_read", []any{"refs", []string{"api:mcpdelta"}}, []string{"mcpdelta."}},
		{"delta_read", []any{"find", "send a digest"}, []string{"tickets.send_digest("}},
		{"delta_read", nil, []string{"ERROR", "nothing to read"}},
		{"delta_apply", []any{"delta", "d_123456", "undo", "d_654321"}, []string{"ERROR", "do not go together"}},
		{"delta_apply", []any{"cancel", "d_123456"}, []string{"ERROR", "no plan"}},
		{"delta_apply", []any{"delta", "", "cancel", false}, []string{"ERROR", "nothing to do"}},
	} {
		testkit.Contains(t, app.call(c.tool, c.args...), c.want...)
	}
	id := testkit.TaskID(t, app.call("delta_read", "code", closeTicket))
	testkit.Contains(t, app.call("delta_apply", "delta", id, "cancel", true), "Cancelled the plan")
	testkit.Contains(t, app.call("delta_apply", "delta", id), "ERROR")
	tickets.WantWrites()
}

func TestKeepBothWaysLeavesTheGuideAlone(t *testing.T) {
	h, _ := ticketsHome(t)
	app := connect(t, h, guest{})
	before := app.guide()
	app.call("delta", "code", "return args.n", "args", value.Of("n", 1), "keep", value.Of("name", "first", "about", "Gives n."))
	app.call("delta", "code", closeTicket)
	testkit.Contains(t, app.call("delta_apply", "keep", `{"name": "second", "about": "Closes.", "params": {"id": "T-1"}}`), "second")
	testkit.Contains(t, app.call("delta_read", "refs", []string{"recipe:second"}), "args.id")
	if app.guide() != before {
		t.Error("the text changed in mid-conversation")
	}
	testkit.Contains(t, connect(t, h, guest{}).guide(), "recipes.first(args: { n: number })", "recipes.second(")
}

func TestAHugeAnswerIsCutAndPagedWhole(t *testing.T) {
	h, _ := ticketsHome(t)
	app := connect(t, h, guest{Options: Options{App: "vscode"}})
	text := app.call("delta", "code", `(await tickets.ticket.get("T-1")).status = "closed"; return Array.from({length: 9000}, (_, i) => i + "é").join("")`)
	if testkit.Contains(t, text, "[Cut: ", "Applied d_", "Undo: "); len(text) > 8000 {
		t.Errorf("%d bytes", len(text))
	}
	next := regexp.MustCompile(`(?s)^(.*?)\n\[(?:Cut|Page)[^\n]*"(more:[\d.]+)"`)
	got := ""
	for m := next.FindStringSubmatch(text); m != nil; m = next.FindStringSubmatch(text) {
		if got, text = got+m[1], app.call("delta_read", "refs", m[2]); len(text) > 8000 {
			t.Errorf("a page of %d bytes", len(text))
		}
	}
	var want strings.Builder
	for i := range 9000 {
		fmt.Fprint(&want, i, "é")
	}
	if got+text != "Returned: "+want.String() {
		t.Errorf("the pages add up to %d bytes, not %d", len(got+text), want.Len())
	}
	testkit.Contains(t, app.call("delta_read", "refs", []string{"more:1.99", "more:7.1"}), "ERROR", "no page more:1.99", "more:7.1 is not kept")
}

func TestTheShelfIsBounded(t *testing.T) {
	var s shelf
	for range 5 {
		s.keep(strings.Repeat("x", keptBytes/3))
	}
	_, oldest := s.page("more:1.1")
	if _, newest := s.page("more:5.1"); oldest == nil || newest != nil || len(s.texts) > 4 {
		t.Errorf("%v, %v, %d kept", oldest, newest, len(s.texts))
	}
}

func TestBadLinesLeaveTheServerAnswering(t *testing.T) {
	h, _ := ticketsHome(t)
	in, out, _ := pipes(t, h, Options{})
	answers := bufio.NewScanner(out)
	const modernMeta = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"%s","io.modelcontextprotocol/clientCapabilities":{}}}`
	for _, step := range [][]string{
		{`{"jsonrpc":"2.0","id":0,"method":"ping"}`, `"result":{}`},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "send initialize first"},
		{`hello`, "-32700"},
		{`{"jsonrpc":"2.0","id":2,"method":"server/discover","params":` + fmt.Sprintf(modernMeta, "2099-01-01") + `}`, "-32022"},
		{`{"jsonrpc":"2.0","id":3,"method":"server/discover","params":` + fmt.Sprintf(modernMeta, "2026-07-28") + `}`, `"resultType":"complete"`, "2024-11-05"},
		{"\uFEFF\r\n" + `{"jsonrpc":"2.0","id":4,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}` + "\r", `"protocolVersion":"2025-03-26"`},
		{`{"id":5}`, `"id":5`, "-32600"},
		{`[{"jsonrpc":"2.0","id":6,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"},{"jsonrpc":"2.0","id":"7","method":"nope"}]`, `[{`, `"id":6`, `"id":"7"`},
		{`{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":"delta","arguments":"{\"code\":\"return 6 * 7\"}"}}`, "Returned: 42"},
		{`{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"delta","arguments":{"code":"` + strings.Repeat(" ", 17<<20) + `1"}}}`, "1 MiB"},
		{`{"jsonrpc":"2.0","id":10,"method":"tools/call","params":{"name":"delta","arguments":{"code":"1","args":` + strings.Repeat("[", 600) + strings.Repeat("]", 600) + `}}}`, "500 levels"},
	} {
		go func() { _, _ = io.WriteString(in, step[0]+"\n") }()
		answers.Scan()
		testkit.Contains(t, answers.Text(), step[1:]...)
	}
	// What was asked just before the input ended is still answered.
	_, _ = io.WriteString(in, `{"jsonrpc":"2.0","id":11,"method":"tools/list"}`)
	testkit.Must(t, in.Close())
	answers.Scan()
	testkit.Contains(t, answers.Text(), `"id":11`, "delta_apply")
}
