package mcpserver

import (
	"bufio"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
)

// BenchmarkFirstList times the real binary from its start to its answer to
// tools/list, with every shared catalog cached, against mcpdelta version.
func BenchmarkFirstList(b *testing.B) {
	h := testkit.NewHome(b)
	for _, file := range sharedCatalogs(b) {
		addPlayer(b, h, strings.TrimSuffix(filepath.Base(file), ".json"), file)
	}
	h.OK("api")
	list := func() time.Duration {
		cmd := h.Command("serve")
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		began := time.Now()
		testkit.Must(b, cmd.Start())
		defer func() { _, _ = in.Close(), cmd.Wait() }()
		lines := bufio.NewScanner(out)
		for _, request := range []string{
			`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`,
			`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`,
		} {
			_, _ = io.WriteString(in, request+"\n")
			lines.Scan()
		}
		testkit.Contains(b, lines.Text(), "trello")
		return time.Since(began)
	}
	list()
	var lists, versions []time.Duration
	for b.Loop() {
		began := time.Now()
		h.OK("version")
		versions, lists = append(versions, time.Since(began)), append(lists, list())
	}
	median := func(times []time.Duration) float64 { slices.Sort(times); return times[len(times)/2].Seconds() }
	b.ReportMetric(median(lists)*1000, "ms/list")
	b.ReportMetric(median(lists)/median(versions), "×version")
}
