package program

import (
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A namespace is a read-only object whose members are made on first use: the
// world, a connector, a collection, the recipes.
type namespace struct {
	r    *run
	path string // how a program reaches it

	names   func() []string
	member  func(name string) goja.Value // nil for a name that it lacks
	missing func(name string) goja.Value // what such a name gives; it mostly throws
	made    map[string]goja.Value
}

func (n *namespace) find(name string) goja.Value {
	v, ok := n.made[name]
	if !ok && n.member != nil {
		if v = n.member(name); n.made == nil {
			n.made = map[string]goja.Value{}
		}
		n.made[name] = v
	}
	return v
}

func (n *namespace) Get(name string) goja.Value {
	if v := n.find(name); v != nil || n.r.probed(name) {
		return v
	}
	return n.missing(name)
}

func (n *namespace) Has(name string) bool { return n.find(name) != nil }

func (n *namespace) Keys() []string {
	if n.names == nil {
		return nil
	}
	return n.names()
}

func (n *namespace) Set(name string, _ goja.Value) bool { return n.Delete(name) }

func (n *namespace) Delete(name string) bool {
	n.r.throw(n.path+"."+name+" cannot be changed", "change an object that .get() or .all() gave, or call a tool")
	return false
}

// probed reports whether the language itself asks any object for name.
func (r *run) probed(name string) bool {
	return name == "then" || name == "toJSON" || r.objectProto.Get(name) != nil
}

// A connector is an Outline in a program.
type connector struct {
	namespace
	Outline
	object *goja.Object
	// unavailable is the failed request for its outline, if there is one.
	unavailable *call
}

// meet asks for the connector's outline, if it has none yet.
func (c *connector) meet() *Outline {
	if c.Unmet {
		c.ask(Meet)
	}
	return &c.Outline
}

// meetFor also asks for the collections that only a read shows, if name is nothing else.
func (c *connector) meetFor(name string) *Outline {
	if !c.meet().More || c.r.probed(name) {
		return &c.Outline
	}
	if _, known := exactName(slices.Concat(c.Tools, c.Collections, c.Helpers), name); !known {
		c.ask(Discover)
	}
	return &c.Outline
}

func (c *connector) ask(kind Kind) {
	asked := c.r.send(target{kind: kind, connector: c.Name}, nil)
	for asked.reply == nil {
		c.r.awaitReply(nil)
	}
	c.Unmet, c.More = false, false
	if asked.reply.failed {
		c.unavailable = asked
	} else {
		c.Outline = asked.reply.Outline
	}
}

// reserved are the globals that a connector does not displace, beside the
// language's own. It is then reached through world.
var reserved = []string{"args", "recipes", "world", "console"}

func (r *run) defineConnectors() {
	global := r.rt.GlobalObject()
	for i := range r.job.Connectors {
		c := r.newConnector(&r.job.Connectors[i])
		r.connectors = append(r.connectors, c)
		if slices.Contains(reserved, c.Code) || !r.addedGlobals[c.Code] && global.Get(c.Code) != nil {
			c.path = "world[" + strconv.Quote(c.Name) + "]"
			continue
		}
		define(global, c.Code, c.object)
		delete(r.addedGlobals, c.Code)
	}
}

// define gives o a property as built-in ones are: writable, and not enumerable.
func define(o *goja.Object, name string, v goja.Value) {
	_ = o.DefineDataProperty(name, v, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE) // only a frozen object refuses
}

// newWorld returns the world of one program or recipe, whose recipes count its depth.
func (r *run) newWorld(recipes *goja.Object) *goja.Object {
	names := func() (names []string) {
		for _, c := range r.connectors {
			names = append(names, c.Name)
		}
		return names
	}
	return r.rt.NewDynamicObject(&namespace{
		r: r, path: "world", names: names,
		member: func(name string) goja.Value {
			c := r.connectorNamed(name)
			switch {
			case name == "commit":
				return r.native(r.commit)
			case name == "recipes" && c == nil:
				return recipes
			case c == nil:
				return nil
			}
			return c.object
		},
		missing: func(name string) goja.Value {
			known := append(names(), "commit")
			r.throw("world has no connector « "+name+" »", suggestion(name, known, "it has "+listed(known)))
			return nil
		},
	})
}

// connectorNamed looks for an exact name first, then for a code name.
func (r *run) connectorNamed(name string) *connector {
	i := slices.IndexFunc(r.connectors, func(c *connector) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(r.connectors, func(c *connector) bool { return c.Code == name })
	}
	if i < 0 {
		return nil
	}
	return r.connectors[i]
}

func (r *run) newConnector(o *Outline) *connector {
	c := &connector{Outline: *o}
	c.namespace = namespace{r: r, path: o.Code, names: c.memberNames, member: c.newMember, missing: c.noMember}
	c.object = r.rt.NewDynamicObject(&c.namespace)
	return c
}

func (c *connector) memberNames() (names []string) {
	c.meet()
	for _, name := range slices.Concat(c.Collections, c.Helpers, c.Tools) {
		if code := catalog.CodeName(name); !slices.Contains(names, code) {
			names = append(names, code)
		}
	}
	return names
}

// exactName returns the one of names that a program means: that very name, or else the one with that code name.
func exactName(names []string, name string) (string, bool) {
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(exact string) bool { return catalog.CodeName(exact) == name })
	}
	if i < 0 {
		return "", false
	}
	return names[i], true
}

var collectionMethods = []struct {
	name string
	kind Kind
}{{"all", All}, {"get", Get}, {"create", Create}, {"delete", Delete}}

func (c *connector) newMember(name string) goja.Value {
	if c.Unmet && c.r.probed(name) {
		return nil
	}
	c.meetFor(name)
	t := target{connector: c.Name, label: c.path + "." + name}
	tool, isTool := exactName(c.Tools, name)
	collection, isCollection := exactName(c.Collections, name)
	switch {
	case slices.Contains(c.Helpers, name):
		t.kind, t.name = Helper, name
		return c.r.function(t)
	case isTool:
		t.kind, t.name = Tool, tool
		f := c.r.function(t)
		if isCollection {
			methods := c.newCollection(collection, t.label)
			for _, m := range collectionMethods {
				define(f, m.name, methods.Get(m.name))
			}
		}
		return f
	case isCollection:
		return c.newCollection(collection, t.label)
	}
	return nil
}

func (c *connector) noMember(name string) goja.Value {
	if c.unavailable != nil {
		panic(c.r.newError(c.unavailable.reply.failure))
	}
	known := c.memberNames()
	fix := `see its API with delta_read { refs: ["api:` + c.Name + `"] }`
	if len(known) == 0 {
		fix = "its server offers no tool, or the config hides them all"
	} else if len(known) <= 20 {
		fix = "it has " + listed(known)
	}
	if near, ok := nearestMember(name, known); ok {
		fix = "did you mean " + c.path + "." + near + "?"
	}
	c.r.throw(c.path+" has no tool or collection « "+name+" »", fix)
	return nil
}

// nearestMember also finds a tool whose name was written without its server's prefix.
func nearestMember(name string, known []string) (string, bool) {
	if near, ok := value.Nearest(name, known); ok {
		return near, true
	}
	folded := value.Fold(name)
	for _, candidate := range known {
		if whole := value.Fold(candidate); len(folded) > 3 && len(whole) > len(folded) && whole[len(whole)-len(folded):] == folded {
			return candidate, true
		}
	}
	return "", false
}

// otherNames are what other libraries call a collection's methods.
var otherNames = map[string]string{
	"list": "all", "find": "all", "filter": "all", "search": "all", "query": "all", "findAll": "all", "getAll": "all", "findMany": "all",
	"read": "get", "fetch": "get", "findOne": "get", "getById": "get", "findById": "get",
	"add": "create", "insert": "create", "new": "create", "push": "create",
	"remove": "delete", "destroy": "delete",
}

func (c *connector) newCollection(collection, path string) *goja.Object {
	var names []string
	for _, m := range collectionMethods {
		names = append(names, m.name)
	}
	return c.r.rt.NewDynamicObject(&namespace{
		r: c.r, path: path, names: func() []string { return names },
		member: func(name string) goja.Value {
			i := slices.Index(names, name)
			if i < 0 {
				return nil
			}
			return c.r.function(target{kind: collectionMethods[i].kind, connector: c.Name, name: collection, label: path + "." + name, owner: path})
		},
		missing: func(name string) goja.Value {
			fix := suggestion(name, names, "a collection has "+listed(names))
			if other, ok := otherNames[name]; ok {
				fix = "did you mean " + other + "?"
			} else if methodFixes[name] == fixByAssigning {
				fix = "get the object with " + path + ".get(key), and assign its fields"
			}
			c.r.throw(path+" has no method « "+name+" »", fix)
			return nil
		},
	})
}
