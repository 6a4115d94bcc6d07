package apps

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A target is a connector that entries can move to: one of config.json, or a new one.
type target struct {
	config.Server // its Apps grow as entries move
	identity      string
	launch        *value.Object // of a new one; nil for one of config.json
	changed       bool          // its Apps are
}

// targets is the list of connectors as it will be.
type targets []*target

func targetsOf(cfg *config.Config) (ts targets) {
	for _, s := range cfg.Servers {
		s.Apps = maps.Clone(s.Apps)
		ts = append(ts, &target{Server: s, identity: identity(launchOf(s))})
	}
	return ts
}

// same returns the connector that can stand for an entry, or nil.
func (ts targets) same(e *entry) *target {
	id := identity(e.launch)
	for _, t := range ts {
		if t.identity == id && t.serves(e) {
			return t
		}
	}
	return nil
}

// serves reports whether the connector works where the entry did, and asks as much.
func (t *target) serves(e *entry) bool {
	works := t.Problem == nil && (!t.Disabled || e.Disabled)
	reaches := t.Projects == nil || slices.Equal(t.Projects, e.limits.Projects)
	asksEnough := !e.asksOnWrites || t.Mode == config.Ask || t.Mode == config.ReadOnly
	return works && reaches && asksEnough
}

// take gives an entry its connector, and returns the viewers that this adds to it.
func (ts *targets) take(e *entry) (added []string) {
	t := ts.same(e)
	if t == nil {
		t = &target{Server: config.ParseServer(ts.nameFor(e), e.launch), identity: identity(e.launch), launch: e.launch}
		t.Disabled, t.Timeout, t.Apps = e.Disabled, e.timeout, map[string]config.Limits{}
		if e.asksOnWrites {
			t.Mode = config.Ask
		}
		*ts = append(*ts, t)
	}
	e.Connector = t.Name
	t.Timeout, t.StartTimeout = max(t.Timeout, e.timeout), max(t.StartTimeout, e.startTimeout)
	for _, tool := range t.DisabledTools {
		if !slices.Contains(e.limits.DisabledTools, tool) {
			e.note("the connector " + t.Name + " hides " + tool + " from every app")
		}
	}
	for _, tool := range t.AskTools {
		if !slices.Contains(e.limits.AskTools, tool) {
			e.note("the connector " + t.Name + " asks before " + tool + " in every app")
		}
	}
	if t.EnabledTools != nil && !slices.Equal(t.EnabledTools, e.limits.EnabledTools) {
		e.note("the connector " + t.Name + " offers every app only " + strings.Join(t.EnabledTools, ", "))
	}
	if t.Apps == nil || t.Disabled != e.Disabled {
		return nil
	}
	for _, viewer := range e.section.viewers {
		limits := e.limits
		if had, ok := t.Apps[viewer]; ok {
			limits = merge(had, limits)
		} else {
			added = append(added, viewer)
		}
		t.Apps[viewer], t.changed = limits, true
	}
	return added
}

// openToAll reports whether the entry's server is already a connector that
// would show the app something that the entry hides.
func (m *Machine) openToAll(ts targets, e *entry) (name string, open bool) {
	t := ts.same(e)
	if t == nil || t.Apps != nil || t.Disabled {
		return "", false
	}
	return t.Name, m.unenforced(e, t.Server, e.tools) != ""
}

// merge joins two entries of one server in one app. The server is seen wherever
// either showed it, and a tool only if both did.
func merge(a, b config.Limits) config.Limits {
	out := config.Limits{DisabledTools: union(a.DisabledTools, b.DisabledTools), AskTools: union(a.AskTools, b.AskTools)}
	if a.Projects != nil && b.Projects != nil {
		out.Projects = union(a.Projects, b.Projects)
	}
	shows := func(l config.Limits, project string) bool {
		return (l.Projects == nil || slices.Contains(l.Projects, project)) && !slices.Contains(l.ExceptProjects, project)
	}
	for _, project := range union(a.ExceptProjects, b.ExceptProjects) {
		if !shows(a, project) && !shows(b, project) {
			out.ExceptProjects = append(out.ExceptProjects, project)
		}
	}
	switch {
	case a.EnabledTools == nil:
		out.EnabledTools = b.EnabledTools
	case b.EnabledTools == nil:
		out.EnabledTools = a.EnabledTools
	default:
		out.EnabledTools = slices.DeleteFunc(slices.Clone(a.EnabledTools), func(tool string) bool { return !slices.Contains(b.EnabledTools, tool) })
	}
	return out
}

// nameFor returns the entry's name, or one that also says where it came from if a program could confuse the two.
func (ts targets) nameFor(e *entry) string {
	taken := func(name string) bool {
		return name == product || slices.ContainsFunc(ts, func(t *target) bool {
			return strings.EqualFold(catalog.CodeName(t.Name), catalog.CodeName(name))
		})
	}
	if !taken(e.Name) {
		return e.Name
	}
	origin := e.section.app.name
	if e.section.project != "" {
		origin = cmp.Or(value.Fold(filepath.Base(e.section.project)), origin)
	}
	return freeName(e.Name+"-"+origin, taken)
}

func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

func (ts targets) servers() []config.Server {
	servers := make([]config.Server, len(ts))
	for i, t := range ts {
		servers[i] = t.Server
	}
	return servers
}

// save writes the new connectors, and the apps of those that more entries have moved to.
func (ts targets) save(editor *config.Editor) error {
	for _, t := range ts {
		var err error
		if t.launch != nil {
			err = editor.Add(t.Name, t.newEntry())
		} else if t.changed {
			err = editor.Set(t.Name, "apps", appsValue(appsOf(t.Apps)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// newEntry returns a new connector's JSON. A limit that all its apps share is
// written once, where it also holds for a person's commands.
func (t *target) newEntry() *value.Object {
	out := t.launch.Copy()
	if t.Timeout != config.DefaultTimeout {
		out.Set("timeout", seconds(t.Timeout))
	}
	if t.StartTimeout != 0 {
		out.Set("startTimeout", seconds(t.StartTimeout))
	}
	if t.Disabled {
		out.Set("disabled", true)
	}
	if t.Mode != config.AskFinal {
		out.Set("mode", string(t.Mode))
	}
	apps := appsOf(t.Apps)
	viewers := apps.Keys()
	for _, key := range []string{"projects", "enabledTools", "disabledTools", "askTools"} {
		limit := apps.Obj(viewers[0]).Get(key)
		if limit == nil || slices.ContainsFunc(viewers, func(v string) bool { return !value.Equal(apps.Obj(v).Get(key), limit) }) {
			continue
		}
		out.Set(key, limit)
		for _, viewer := range viewers {
			apps.Obj(viewer).Delete(key)
		}
	}
	out.Set("apps", appsValue(apps))
	return out
}

// appsOf returns each viewer's limits as JSON.
func appsOf(apps map[string]config.Limits) *value.Object {
	out := &value.Object{}
	for _, viewer := range sortedKeys(apps) {
		l := apps[viewer]
		limits := present("projects", l.Projects, "exceptProjects", l.ExceptProjects, "disabledTools", l.DisabledTools, "askTools", l.AskTools)
		if l.Disabled {
			limits.Set("disabled", true)
		}
		if l.EnabledTools != nil { // an empty list allows no tool
			limits.Set("enabledTools", listOf(l.EnabledTools))
		}
		out.Set(viewer, limits)
	}
	return out
}

// appsValue returns the value of a connector's apps: a list of names, unless one has limits.
func appsValue(apps *value.Object) any {
	for _, limits := range apps.All() {
		if !value.Empty(limits) {
			return apps
		}
	}
	return listOf(apps.Keys())
}

func listOf(texts []string) any { return value.Of("", texts).Get("") }
