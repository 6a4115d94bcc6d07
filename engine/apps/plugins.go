package apps

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A plugin, which some apps call an extension, brings rules of its own. This
// file finds the plugins of each app. One counts unless it is plainly turned off.

// A plugin is a folder, and the project that it was installed for, or "".
type plugin struct {
	folder, project string
	// entry is what its marketplace says of it, which stands beside its own manifest.
	entry *value.Object
}

// claudePluginFile returns one of the files in which Claude Code lists its plugins.
func (sc *scanner) claudePluginFile(name string) *value.Object {
	return cmp.Or(sc.objectIn("{$CLAUDE_CODE_PLUGIN_CACHE_DIR}/"+name), sc.objectIn(claudeHome+"/plugins/"+name))
}

func claudePlugins(sc *scanner, projects []string) (plugins []plugin) {
	installed := sc.claudePluginFile("installed_plugins.json").Obj("plugins")
	for id, installs := range installed.All() {
		if sc.turnedOff(claudeSettings, projects, "enabledPlugins", id) {
			continue
		}
		entry, inPlace := sc.marketplaceEntry(id)
		for _, item := range itemsIn(installs) {
			install := objectAt(item, nil)
			plugins = append(plugins, plugin{install.Str("installPath"), install.Str("projectPath"), entry})
			if inPlace != "" {
				plugins = append(plugins, plugin{folder: inPlace, project: install.Str("projectPath")})
			}
		}
	}
	for _, folder := range filepath.SplitList(sc.Getenv("CLAUDE_CODE_PLUGIN_DIRS")) {
		plugins = append(plugins, plugin{folder: folder})
	}
	for _, from := range sc.sourcesAt(projects, claudeHome+"/skills/*/.claude-plugin", "{project}/.claude/skills/*/.claude-plugin") {
		folder := filepath.Dir(from.file)
		if !sc.turnedOff(claudeSettings, projects, "enabledPlugins", filepath.Base(folder)+"@skills-dir") {
			plugins = append(plugins, plugin{folder: folder, project: from.project})
		}
	}
	return plugins
}

// marketplaceEntry looks up NAME@MARKETPLACE. inPlace is the plugin's folder in
// a marketplace that is itself a folder of the user's, and so may be newer than its copy.
func (sc *scanner) marketplaceEntry(id string) (entry *value.Object, inPlace string) {
	name, marketName, _ := strings.Cut(id, "@")
	market := sc.claudePluginFile("known_marketplaces.json").Obj(marketName)
	folder := market.Str("installLocation")
	if folder == "" {
		return nil, ""
	}
	for _, item := range objectAt(sc.read(filepath.Join(folder, ".claude-plugin", "marketplace.json")).root, nil).List("plugins") {
		if entry = objectAt(item, nil); entry.Str("name") != name {
			continue
		}
		if market.Obj("source").Str("source") == "directory" && entry.Str("source") != "" {
			inPlace = filepath.Join(folder, entry.Str("source"))
		}
		return entry, inPlace
	}
	return nil, ""
}

func codexPlugins(sc *scanner, projects []string) (plugins []plugin) {
	for _, version := range sc.filesAt(codexHome+"/plugins/cache/*/*/*", "") {
		name := filepath.Dir(version)
		id := filepath.Base(name) + "@" + filepath.Base(filepath.Dir(name))
		if !sc.turnedOff(codexFiles, projects, "plugins", id, "enabled") {
			plugins = append(plugins, plugin{folder: version})
		}
	}
	return plugins
}

func cursorPlugins(sc *scanner, projects []string) (plugins []plugin) {
	for _, from := range sc.sourcesAt(projects, "{home}/.cursor/plugins/cache/*/*/*", "{home}/.cursor/plugins/local/*") {
		plugins = append(plugins, plugin{folder: from.file})
	}
	return plugins
}

// extensionsIn finds the extensions of Gemini CLI and of its forks. One that
// was linked has, in its folder, only the note of where it is.
func extensionsIn(home, note string) func(*scanner, []string) []plugin {
	return func(sc *scanner, _ []string) (plugins []plugin) {
		enablement := sc.objectIn(home + "/extensions/extension-enablement.json")
		for _, folder := range sc.filesAt(home+"/extensions/*", "") {
			if sc.offAtHome(stringsOf(enablement.Obj(filepath.Base(folder)).Get("overrides"))) {
				continue
			}
			if install := objectAt(sc.read(filepath.Join(folder, note)).root, nil); install.Str("type") == "link" {
				folder = install.Str("source")
			}
			plugins = append(plugins, plugin{folder: folder})
		}
		return plugins
	}
}

// offAtHome reads the folders in which an extension is on, or off after a "!".
func (m *Machine) offAtHome(overrides []string) bool {
	off := false
	for _, override := range overrides {
		folder, isOff := strings.CutPrefix(override, "!")
		if !isOff {
			return false
		}
		off = off || strings.Trim(folder, "/*") == strings.Trim(filepath.ToSlash(m.User), "/")
	}
	return off
}

// turnedOff reports whether one of the files has false at key, and none has anything else there.
func (sc *scanner) turnedOff(paths, projects []string, key ...string) bool {
	var settings []any
	for _, from := range sc.sourcesAt(projects, paths...) {
		if setting, set := value.At(sc.read(from.file).root, key...); set {
			settings = append(settings, setting)
		}
	}
	return settings != nil && !slices.ContainsFunc(settings, func(setting any) bool { return setting != false })
}

// objectIn returns the content of one of the user's files, or nil.
func (sc *scanner) objectIn(path string) *value.Object {
	for _, file := range sc.filesAt(path, "") {
		return objectAt(sc.read(file).root, nil)
	}
	return nil
}

// pluginVerdicts returns what the app's plugins say.
func (sc *scanner) pluginVerdicts(a *app, projects []string) (verdicts []verdict) {
	if a.plugins == nil {
		return nil
	}
	for _, p := range a.plugins(sc, projects) {
		if p.folder == "" {
			continue
		}
		for _, r := range a.pluginRules {
			if r.isManifest {
				setting, _ := value.At(p.entry, r.key...)
				verdicts = append(verdicts, sc.verdictsOn(setting, r, source{file: p.folder, project: p.project, plugin: p.folder})...)
			}
			for _, file := range glob(p.folder, r.path) {
				verdicts = append(verdicts, sc.verdicts(r, source{file: file, project: p.project, plugin: p.folder})...)
			}
		}
	}
	return verdicts
}

// hookFiles returns the files that a manifest names, among its hooks, within the plugin.
func hookFiles(_ *Machine, paths []string, from source) (files []string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(from.plugin, path)
		}
		files = append(files, glob(path, "")...)
	}
	return files
}

// itemsIn returns the items of a list, or anything else as the one item.
func itemsIn(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}
