package program

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

// newConsole returns a console whose every method logs, apart from the few with nothing to show.
func (r *run) newConsole() goja.Value {
	console := r.rt.NewObject()
	log := r.native(func(in goja.FunctionCall) goja.Value {
		if r.logged.lines <= maxLogLines {
			r.log(r.format(in.Arguments))
		}
		return goja.Undefined()
	})
	for _, name := range []string{"log", "info", "warn", "error", "debug", "trace", "dir", "table", "group"} {
		define(console, name, log)
	}
	quiet := r.native(func(goja.FunctionCall) goja.Value { return goja.Undefined() })
	for _, name := range []string{"groupEnd", "time", "timeEnd", "count"} {
		define(console, name, quiet)
	}
	define(console, "assert", r.native(func(in goja.FunctionCall) goja.Value {
		if !in.Argument(0).ToBoolean() {
			r.log(strings.TrimSpace("Assertion failed " + r.format(in.Arguments[min(1, len(in.Arguments)):])))
		}
		return goja.Undefined()
	}))
	return console
}

// log sends one line to the parent, until there have been too many.
func (r *run) log(line string) {
	if r.logged.lines > maxLogLines {
		return
	}
	line = clip(line)
	r.logged.lines++
	if r.logged.bytes += len(line); r.logged.lines > maxLogLines || r.logged.bytes > maxLogBytes {
		r.logged.lines = maxLogLines + 1
		line = fmt.Sprintf("(the rest of the log is left out: the limit is %d lines or %d KiB)", maxLogLines, maxLogBytes>>10)
	}
	tell(r.parent, &logMessage{line})
}

var formatVerb = regexp.MustCompile(`%[sdifoOj]`)

func (r *run) format(args []goja.Value) string {
	var parts []string
	if len(args) > 1 && goja.IsString(args[0]) {
		pattern := r.show(args[0])
		args = args[1:]
		parts = append(parts, formatVerb.ReplaceAllStringFunc(pattern, func(verb string) string {
			if len(args) > 0 {
				verb, args = r.show(args[0]), args[1:]
			}
			return verb
		}))
	}
	for _, arg := range args {
		parts = append(parts, r.show(arg))
	}
	return strings.Join(parts, " ")
}

// show returns text as it is, and anything else as a program would write it.
func (r *run) show(v goja.Value) string {
	if v == nil {
		v = goja.Undefined()
	}
	shown := r.peek(v)
	if text, ok := shown.(string); ok {
		return text
	}
	return value.Literal(shown)
}
