package program

import (
	"github.com/dop251/goja"
)

// lazyGlobals are the everyday globals that goja lacks. Each is made when a program first uses it.
var lazyGlobals map[string]func(r *run) goja.Value

func init() {
	lazyGlobals = map[string]func(r *run) goja.Value{
		"console":       (*run).newConsole,
		"setTimeout":    func(r *run) goja.Value { return r.setTimer(false) },
		"setInterval":   func(r *run) goja.Value { return r.setTimer(true) },
		"clearTimeout":  (*run).clearTimer,
		"clearInterval": (*run).clearTimer,
	}
}

const fixByTools = "a program reaches its connectors and nothing else; call one of their tools"

// absentGlobals says why a program lacks what other runtimes have.
var absentGlobals = map[string]string{
	"require": fixByConnectors, "module": "a program is not a module: write its steps at the top level, and return a result",
	"exports": "a program is not a module: write its steps at the top level, and return a result",
	"fetch":   fixByTools, "XMLHttpRequest": fixByTools, "WebSocket": fixByTools, "fs": fixByTools, "Deno": fixByTools, "Bun": fixByTools,
	"process":  "a program has no process or environment; its inputs are in args",
	"window":   "a program does not run in a page; use a browser connector with live: true",
	"document": "a program does not run in a page; use a browser connector with live: true",
}

func (r *run) defineGlobals() {
	for name, build := range lazyGlobals {
		r.defineLazily(r.rt.GlobalObject(), name, func() goja.Value { return build(r) })
	}
}

// defineLazily gives o a property that is built when it is first read, unless the program sets it first.
func (r *run) defineLazily(o *goja.Object, name string, build func() goja.Value) {
	get := r.native(func(goja.FunctionCall) goja.Value {
		v := build()
		define(o, name, v)
		return v
	})
	set := r.native(func(in goja.FunctionCall) goja.Value {
		define(o, name, in.Argument(0))
		return goja.Undefined()
	})
	_ = o.DefineAccessorProperty(name, get, set, goja.FLAG_TRUE, goja.FLAG_FALSE) // the runtime is fresh
}
