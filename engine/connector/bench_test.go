package connector

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// BenchmarkRead reports what a Read adds to a bare round trip on a pipe to the same server.
func BenchmarkRead(b *testing.B) {
	home := b.TempDir()
	b.Setenv("FAKE", "raw")
	b.Setenv("DIR", home)
	pool := NewPool(home, Options{})
	defer pool.Close()
	c := newConn(pool, config.ParseServer("a", value.Of("command", os.Args[0])), nil)

	bare := exec.Command(os.Args[0])
	in, _ := bare.StdinPipe()
	out, _ := bare.StdoutPipe()
	if _, err := c.Check(b.Context()); err != nil || bare.Start() != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = in.Close(), bare.Wait() }()
	lines := bufio.NewScanner(out)

	var direct, through time.Duration
	for b.Loop() {
		began := time.Now()
		_, _ = fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"a":1}}}`)
		lines.Scan()
		middle := time.Now()
		if _, err := c.Read(b.Context(), "echo", value.Of("a", 1)); err != nil {
			b.Fatal(err)
		}
		direct, through = direct+middle.Sub(began), through+time.Since(middle)
	}
	b.ReportMetric(float64((through-direct).Microseconds())/float64(b.N), "added-µs/read")
	b.ReportMetric(float64(through)/float64(direct), "×bare")
}
