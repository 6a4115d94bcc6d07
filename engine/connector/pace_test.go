package connector

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/value"
)

// A quota is a service that takes so many calls in each window of time.
type quota struct {
	calls  int
	window time.Duration
	tells  bool // how long to wait

	mu            sync.Mutex
	ends          time.Time
	used          int
	made, refused int
}

func (q *quota) call() (*Answer, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !time.Now().Before(q.ends) {
		q.ends, q.used = time.Now().Add(q.window), 0
	}
	if q.used == q.calls {
		q.refused++
		if q.tells {
			return nil, &ToolError{Message: "Too many requests", wait: time.Until(q.ends)}
		}
		return nil, &ToolError{Message: "Too many requests"}
	}
	q.used++
	q.made++
	return &Answer{}, nil
}

func TestEveryCallGetsThroughALimitOnce(t *testing.T) {
	for _, c := range []struct {
		quota       *quota
		together    int
		mostRefused int
	}{
		{&quota{calls: 30, window: 4 * time.Second, tells: true}, 1, 2},
		{&quota{calls: 30, window: 4 * time.Second, tells: true}, 16, 20},
		{&quota{calls: 100, window: time.Minute}, 1, 30},
	} {
		synctest.Test(t, func(t *testing.T) {
			const calls = 320
			p, q, began := &pacer{}, c.quota, time.Now()
			var callers sync.WaitGroup
			for range c.together {
				callers.Go(func() {
					for range calls / c.together {
						if _, err := p.do(t.Context(), q.call); err != nil {
							t.Error(err)
						}
					}
				})
			}
			callers.Wait()
			least := q.window * time.Duration(calls/q.calls)
			if took := time.Since(began); q.made != calls || q.refused > c.mostRefused || took > least*3/2 {
				t.Errorf("%d a %v: %d made and %d refused in %v, where %v is the least", q.calls, q.window, q.made, q.refused, took, least)
			}
		})
	}
}

func TestPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, q, began := &pacer{connector: "c"}, &quota{calls: 1, window: 5 * time.Minute, tells: true}, time.Now()
		_, _ = p.do(t.Context(), q.call)
		if _, err := p.do(t.Context(), q.call); ClassOf(err) != RateLimited || RetryAfter(err) != q.window || time.Since(began) > 0 {
			t.Errorf("a wait past patience gave %v after %v", err, time.Since(began))
		}
		var told []string
		ctx := WithCaller(WithPatience(t.Context(), time.Hour), Caller{Progress: func(_ string, _, _ float64, text string) { told = append(told, text) }})
		if _, err := p.do(ctx, q.call); err != nil || time.Since(began) != q.window {
			t.Errorf("a patient call gave %v after %v", err, time.Since(began))
		}
		if len(told) != 300 || told[0] != "c limits its calls: waiting 300 s" {
			t.Errorf("it told %d times: %q", len(told), told[:min(len(told), 1)])
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if _, err := p.do(ctx, q.call); ClassOf(err) != NotSent || q.made != 2 {
			t.Errorf("a call that was stopped while it waited gave %v, and %d were made", err, q.made)
		}
	})
}

func TestCallsDoNotEachWaitInVain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, q, began := &pacer{}, &quota{window: time.Hour}, time.Now()
		for range 100 {
			if _, err := p.do(t.Context(), q.call); ClassOf(err) != RateLimited {
				t.Fatal(err)
			}
		}
		if took := time.Since(began); took < time.Minute || took > usualPatience {
			t.Errorf("they waited %v", took)
		}
	})
}

func TestAWriteIsSentAgainOnlyIfItWasRefusedWhole(t *testing.T) {
	const limited = "429 Too Many Requests. Retry in 1 ms"
	two := []any{"a", "b"}
	for i, c := range []struct {
		tool    string
		args    *value.Object
		failure string
		want    int // how often it arrives
	}{
		{"create_note", nil, limited, 2},
		{"update_note", value.Of("labels", two), limited, 2},
		{"create_notes", value.Of("notes", two), limited + "; nothing was saved", 2},
		{"create_notes", value.Of("notes", two), limited, 1},
		{"send_mail", value.Of("to", two), limited, 1},
		{"runScript", nil, limited, 1},
		{"create_note", nil, "Created the note, but tagging it failed: " + limited, 1},
		{"create_note", nil, "503 Service Unavailable. Retry in 1 ms", 1},
	} {
		t.Run(fmt.Sprint(i, c.tool), func(t *testing.T) {
			r, arrived := newRig(t), &tally{}
			server := mcp.NewServer(&mcp.Implementation{Name: "fake"}, nil)
			server.AddTool(&mcp.Tool{Name: c.tool, InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				arrived.add(c.tool)
				if arrived.of(c.tool) > 1 {
					return &mcp.CallToolResult{}, nil
				}
				return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: c.failure}}}, nil
			})
			r.fake("a", "raw")
			conn := r.conn("a")
			conn.builtin = func() *mcp.Server { return server }
			ctx, release, err := conn.pool.Lock(t.Context(), "a")
			r.must(err)
			defer release()
			_, err = conn.Write(ctx, c.tool, c.args)
			if n := arrived.of(c.tool); n != c.want || (err == nil) != (n == 2) || ClassOf(err) != Unknown {
				t.Errorf("it arrived %d times, and gave %v, which is %v", n, err, ClassOf(err))
			}
		})
	}
}
