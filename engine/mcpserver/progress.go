package mcpserver

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A step is one report of progress, or a connector's log message.
type step struct {
	source      string // a connector, or "" for the task
	done, total float64
	message     string
	level       string // of a log message
}

// step drops a report rather than wait: an app that has stopped reading must
// not hold up a write, or its putting back.
func (e *errand) step(s step) {
	select {
	case e.steps <- s:
	default:
	}
}

// A meter turns the counts of a task's phases and connectors into one call's
// progress, which the protocol wants always to grow.
type meter struct {
	source     string
	base, last float64 // where the present count began, and what was last reported
	at         time.Time
}

// progressEvery thins out a task's own steps, of which there may be thousands.
const progressEvery = 100 * time.Millisecond

func (m *meter) report(c *call, s step) {
	if s.level != "" {
		//nolint:staticcheck // most apps and servers still use logging
		_ = c.req.Session.Log(c.ctx, &mcp.LoggingMessageParams{Logger: s.source, Level: mcp.LoggingLevel(s.level), Data: s.message})
		return
	}
	token := c.req.Params.GetProgressToken()
	opens := s.source != "" && m.at.IsZero()
	tooSoon := s.source == "" && s.done != s.total && time.Since(m.at) < progressEvery
	if token == nil || s.done <= 0 && !opens || tooSoon {
		return
	}
	if s.source != m.source || m.base+s.done <= m.last {
		m.source, m.base = s.source, m.last
	}
	m.last, m.at = m.base+s.done, time.Now()
	params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: m.last, Message: s.message}
	if s.total > 0 {
		params.Total = m.base + s.total
	}
	_ = c.req.Session.NotifyProgress(c.ctx, params) // an app that has gone shows elsewhere
}

// drain reports the steps that are left, which may not follow the answer.
func (m *meter) drain(c *call, steps <-chan step) {
	for {
		select {
		case s := <-steps:
			m.report(c, s)
		default:
			return
		}
	}
}

// logLevel returns the least level of log messages that the app wants during a call, or "" for none.
func (c *call) logLevel() string {
	if level, ok := c.req.Params.Meta[mcp.MetaKeyLogLevel].(string); ok { //nolint:staticcheck // most apps and servers still use logging
		return level
	}
	level, _ := c.server.logLevel.Load().(string)
	return level
}
