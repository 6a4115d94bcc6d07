package program

import (
	"github.com/dop251/goja"
)

const (
	fixByTools     = "a program reaches its connectors and nothing else; call one of their tools"
	fixByReturning = "a program is not a module: write its steps at the top level, and return a result"
	fixByBrowsing  = "a program does not run in a page; use a browser connector with live: true"
)

// absentGlobals says why a program lacks what other runtimes have.
var absentGlobals = map[string]string{
	"require": fixByConnectors, "module": fixByReturning, "exports": fixByReturning,
	"fetch": fixByTools, "XMLHttpRequest": fixByTools, "WebSocket": fixByTools, "fs": fixByTools, "Deno": fixByTools, "Bun": fixByTools,
	"window": fixByBrowsing, "document": fixByBrowsing,
	"process": "a program has no process or environment; its inputs are in args",
}

// defineGlobals adds the everyday globals that goja lacks. Each is built when a program first uses it.
func (r *run) defineGlobals() {
	global := r.rt.GlobalObject()
	r.addedGlobals = map[string]bool{}
	add := func(name string, build func() goja.Value) {
		r.addedGlobals[name] = true
		r.defineLazily(global, name, build)
	}
	add("console", r.newConsole)
	add("setTimeout", func() goja.Value { return r.setTimer(false) })
	add("setInterval", func() goja.Value { return r.setTimer(true) })
	add("clearTimeout", r.clearTimer)
	add("clearInterval", r.clearTimer)
	for _, from := range []*library{webLibrary, intlLibrary, urlLibrary} {
		for _, name := range from.globals {
			add(name, func() goja.Value { return r.load(from).Get(name) })
		}
	}
	r.defineLazily(global.Get("Array").(*goja.Object), "fromAsync", func() goja.Value { return r.load(webLibrary).Get("fromAsync") })

	// goja's own methods of these names ignore the locale and the options, or throw.
	for _, m := range []struct{ class, method, intl string }{
		{"Number", "toLocaleString", "numberToLocaleString"},
		{"Date", "toLocaleString", "dateToLocaleString"},
		{"Date", "toLocaleDateString", "toLocaleDateString"},
		{"Date", "toLocaleTimeString", "toLocaleTimeString"},
		{"String", "localeCompare", "localeCompare"},
	} {
		proto := global.Get(m.class).(*goja.Object).Get("prototype").(*goja.Object)
		own := proto.Get(m.method)
		define(proto, m.method, r.native(func(in goja.FunctionCall) goja.Value {
			if m.class == "String" && len(in.Arguments) < 2 { // the usual sort needs no script
				return r.invoke(own, in.This, in.Arguments...)
			}
			return r.invoke(r.load(intlLibrary).Get(m.intl), goja.Undefined(), append([]goja.Value{in.This}, in.Arguments...)...)
		}))
	}
}

// defineLazily gives o a property that is built when it is first read, unless the program sets it first.
func (r *run) defineLazily(o *goja.Object, name string, build func() goja.Value) {
	access := r.native(func(in goja.FunctionCall) goja.Value {
		v := in.Argument(0)
		if len(in.Arguments) == 0 {
			v = build()
		}
		define(o, name, v)
		return v
	})
	_ = o.DefineAccessorProperty(name, access, access, goja.FLAG_TRUE, goja.FLAG_FALSE) // the runtime is fresh
}
