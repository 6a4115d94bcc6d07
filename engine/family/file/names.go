package file

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/gist"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file reads a call's name and arguments: which paths it names, and what it says that it does to them.

// A deed is what a call does to its paths.
type deed int

const (
	changes deed = iota // in some way of its own
	writes              // a whole content
	makesFolder
	deletes
	moves
	copies
)

// A role is what a path is to its call.
type role int

const (
	subject role = iota
	source
	destination
)

// A pathArg is a path as a call gives it.
type pathArg struct {
	text   string
	role   role
	name   string        // of its argument
	holder *value.Object // the arguments that it stands among
}

// A call is a write, read for its paths.
type call struct {
	tool  string
	args  *value.Object
	deed  deed
	paths []pathArg
	// aboutFiles says that its work is in the files that it names, and that it does not only take them as input.
	aboutFiles bool
	isNote     bool
	// onFiles says that its name speaks of files, so that a source or a destination in a list of operations is one.
	onFiles bool
}

func words(list string) []string { return strings.Fields(list) }

var (
	folderNouns = words("directory dir folder")
	fileNouns   = words("file note directory dir folder path document")
	// editVerbs change a file where it is. Any other verb may take it somewhere else, or do more.
	editVerbs = words(`write create save put overwrite make mkdir touch edit update modify change set patch replace append prepend insert add
		remove delete rm rmdir trash clear truncate move mv rename copy cp duplicate format sort fill manage tag untag chmod`)
	// inputVerbs make an edit one that takes a file as its input.
	inputVerbs = words("upload import attach attachment from commit stage")
	writeVerbs = words("write create save put overwrite")

	// These match an argument's name, folded.
	pathName        = regexp.MustCompile(`(paths?|files?|filenames?|dir|directory|directories|folders?)$`)
	notAPath        = regexp.MustCompile(`^(json|x|url|api|key|heading|class|field)path$|profiles?$`)
	sourceName      = regexp.MustCompile(`^(source|src|from|old|original)(paths?|files?|filename|dir|directory|folder|name|note)?s?$`)
	destinationName = regexp.MustCompile(`^(destination|dest|dst|to|target|new)(path|file|filename|dir|directory|folder|name|note)?$`)
	// elsewhereName says where on some service a path is.
	elsewhereName = regexp.MustCompile(`^(owner|repo|repository|branch|bucket|url|host|hostname|server|container|pod|channel|project|site|drive|connection|session)(id|name)?$|remote`)
)

func (b *bound) callOf(tool string, args *value.Object) call {
	action := b.Catalog.Action(tool, args)
	c := call{tool: tool, args: args, deed: deedOf(tool, action), isNote: slices.Contains(action.Noun, "note")}
	if action.Sends || action.Runs || takesRoute(b.Catalog.Tool(tool)) {
		return c
	}
	c.onFiles = slices.ContainsFunc(action.Words, func(word string) bool { return word == "file" || word == "files" })
	c.collect(args)
	c.joinNames()
	if c.deed == moves || c.deed == copies {
		c.findEnds()
	}
	namesFiles := len(action.Noun) == 0 || slices.Contains(fileNouns, action.Noun[len(action.Noun)-1])
	says := func(verbs []string) bool {
		return slices.ContainsFunc(action.Words, func(word string) bool { return slices.Contains(verbs, word) })
	}
	inPlace := says(editVerbs) && !says(inputVerbs) && !c.reachesFurther()
	c.aboutFiles = inPlace && (namesFiles || b.tools().mostTakePaths || c.edits())
	return c
}

var (
	saysRoute = regexp.MustCompile(`(?i)\b(endpoint|route|api path|url path)\b`)
	saysFile  = regexp.MustCompile(`(?i)\b(file|directory|folder)\b`)
)

// takesRoute reports whether a tool's path is one of a web API.
func takesRoute(tool *catalog.Tool) bool {
	if tool == nil || !slices.Contains(tool.Input.Props(), "path") {
		return false
	}
	about := tool.Input.Prop("path").Description()
	return saysRoute.MatchString(about) && !saysFile.MatchString(about)
}

func deedOf(tool string, action catalog.Action) deed {
	name := value.Fold(tool)
	is := func(nouns []string) bool {
		return len(action.Noun) == 0 || slices.Contains(nouns, action.Noun[len(action.Noun)-1])
	}
	createsFolder := action.Creates && len(action.Noun) > 0 && is(folderNouns)
	onlyEmpties := action.Verb == "clear" || action.Verb == "truncate"
	switch {
	case strings.HasSuffix(name, "mkdir"), createsFolder:
		return makesFolder
	case !is(fileNouns):
		return changes
	case action.Verb == "move" || action.Verb == "rename" || name == "mv":
		return moves
	case action.Verb == "copy" || action.Verb == "duplicate" || name == "cp":
		return copies
	case action.Deletes && !onlyEmpties, name == "rm", name == "rmdir":
		return deletes
	case slices.Contains(writeVerbs, action.Verb):
		return writes
	}
	return changes
}

// collect finds the paths among some arguments, at any depth.
func (c *call) collect(args *value.Object) {
	for name, v := range args.All() {
		items, isList := v.([]any)
		if !isList {
			items = []any{v}
		}
		for _, item := range items {
			c.collect(value.AsObject(item))
			text, _ := item.(string)
			if as, ok := c.roleOf(name, args != c.args); ok && text != "" && !strings.ContainsAny(text, "\n\x00") {
				c.paths = append(c.paths, pathArg{text, as, name, args})
			}
		}
	}
}

func (c *call) roleOf(name string, nested bool) (as role, isPath bool) {
	name = value.Fold(name)
	hasEnds := c.deed == moves || c.deed == copies
	switch {
	case hasEnds && sourceName.MatchString(name):
		return source, true
	case hasEnds && destinationName.MatchString(name):
		return destination, true
	case nested && c.onFiles && (sourceName.MatchString(name) || destinationName.MatchString(name)):
		return subject, true
	}
	return subject, pathName.MatchString(name) && !notAPath.MatchString(name)
}

// joinNames makes one path of a folder and the name of a file in it.
func (c *call) joinNames() {
	if len(c.paths) != 2 || c.paths[0].role != subject || c.paths[1].role != subject {
		return
	}
	for i, name := range c.paths {
		in := c.paths[1-i]
		if strings.HasSuffix(value.Fold(name.name), "filename") && !filepath.IsAbs(name.text) && name.name != in.name {
			name.text = in.text + "/" + name.text
			c.paths = []pathArg{name}
			return
		}
	}
}

// findEnds makes a plain path the source of a move or a copy. A new name stays in its source's folder.
func (c *call) findEnds() {
	for i := range c.paths {
		if c.paths[i].role == subject {
			c.paths[i].role = source
		}
	}
	if from, to := c.ends(); to != nil && to.isName() {
		to.text = from.text[:strings.LastIndexAny(from.text, `/\`)+1] + to.text
	}
}

// isName reports whether a destination is given without its folder.
func (p pathArg) isName() bool {
	return strings.HasSuffix(value.Fold(p.name), "name") && !strings.ContainsAny(p.holder.Str(p.name), `/\`)
}

// ends returns the two ends of a call that has one of each, or nil.
func (c *call) ends() (from, to *pathArg) {
	if len(c.paths) != 2 {
		return nil, nil
	}
	from, to = &c.paths[0], &c.paths[1]
	if from.role == destination {
		from, to = to, from
	}
	if from.role != source || to.role != destination || from.holder != c.args || c.args.Str(from.name) == "" {
		return nil, nil
	}
	return from, to
}

// revisionName matches, folded, an argument that holds for one version of a file.
var revisionName = regexp.MustCompile(`etag|ifmatch|^expected|sha|hash|revision`)

// back returns the arguments of the move with its ends swapped.
func (c *call) back() *value.Object {
	from, to := c.ends()
	args := c.args.Copy()
	for _, name := range args.Keys() {
		if revisionName.MatchString(value.Fold(name)) {
			args.Delete(name)
		}
	}
	args.Set(from.name, to.text)
	args.Set(to.name, from.text)
	if to.isName() {
		args.Set(to.name, from.text[strings.LastIndexAny(from.text, `/\`)+1:])
	}
	return args
}

// reachesFurther reports whether an argument says that the call works elsewhere, or on files that it does not name.
func (c *call) reachesFurther() bool {
	for name, v := range c.args.All() {
		folded := value.Fold(name)
		isOff := v == false || value.Empty(v) || slices.Contains(words("preserve keep none ignore"), value.Text(v))
		rewritesLinks := c.deed != moves && strings.Contains(folded, "link") && !isOff
		if elsewhereName.MatchString(folded) || rewritesLinks {
			return true
		}
	}
	return slices.ContainsFunc(c.paths, func(p pathArg) bool { return strings.ContainsAny(p.text, "*?") })
}

// The names of arguments that carry text, folded.
var (
	contentNames = words("content contents text body data")
	// mannerName matches one that says that a text is not simply what the file will hold.
	mannerName = regexp.MustCompile(`mode|operation|encoding|append|base64|format|template|regex|position|offset`)
	// packedExtensions are those of files that a tool builds from its text.
	packedExtensions = words(".docx .xlsx .xlsm .pptx .pdf .odt .ods .zip .png .jpg")
)

func textNamed(o *value.Object, names []string) (string, bool) {
	for name, v := range o.All() {
		if text, ok := v.(string); ok && slices.Contains(names, value.Fold(name)) {
			return text, true
		}
	}
	return "", false
}

func (c *call) edits() bool {
	_, replaces := textNamed(c.args, gist.OldTextNames)
	return replaces
}

func (c *call) onlyPreviews() bool {
	return slices.ContainsFunc(c.args.Keys(), func(name string) bool {
		return c.args.Get(name) == true && slices.Contains(words("dryrun preview"), value.Fold(name))
	})
}

// expectation returns what the arguments tell of a path after the call. body names the field that holds a file's text.
func (c *call) expectation(p pathArg, body string) (want resource.Expectation) {
	if c.onlyPreviews() {
		return want
	}
	switch {
	case c.deed == deletes || c.deed == moves && p.role == source:
		return resource.Expectation{Presence: resource.Absent}
	case c.deed != changes && p.role != source:
		want.Presence = resource.Present
	}
	several := slices.ContainsFunc(c.paths, func(other pathArg) bool { return other.holder == p.holder && other.text != p.text })
	if several || slices.Contains(packedExtensions, strings.ToLower(filepath.Ext(p.text))) {
		return want
	}
	last := p.holder // a later edit may rewrite what an earlier one put there
	if edits := p.holder.List("edits"); len(edits) > 0 {
		last = value.AsObject(edits[len(edits)-1])
	}
	plainly := !slices.ContainsFunc(slices.Concat(c.args.Keys(), last.Keys()), func(name string) bool { return mannerName.MatchString(value.Fold(name)) })
	text, given := textNamed(last, contentNames)
	replacement, replaces := textNamed(last, gist.NewTextNames)
	switch {
	case given && plainly && c.deed == writes:
		want.Fields, want.Holds = value.Of(body, text), []string{text}
	case given && c.appends():
		want.Holds = []string{text}
	case replaces && plainly:
		want.Holds = []string{replacement}
		want.Replaces, _ = textNamed(last, gist.OldTextNames)
	}
	return want
}

func (c *call) appends() bool {
	how, _ := textNamed(c.args, words("mode operation"))
	return strings.Contains(value.Fold(c.tool), "append") || how == "append" || how == "prepend"
}

// A toolset is what a connector's tools have in common.
type toolset struct {
	// mostTakePaths says that nearly every write takes a path, as on a server for one kind of file.
	mostTakePaths bool
	// probes are the reads that take one path, those that tell about a file without giving it first.
	probes []probe
	// texts is the collection through which a file's text is read, or nil.
	texts *catalog.Collection
}

// A probe is a read, and its argument for the path.
type probe struct {
	tool *catalog.Tool
	arg  string
}

var tellsAbout = regexp.MustCompile(`info|stat|meta|describe|exists`)

func toolsetOf(tools *catalog.Catalog) (all toolset) {
	var writers, withPaths int
	for _, tool := range tools.Tools {
		required := tool.Input.Required()
		at := slices.IndexFunc(required, func(name string) bool {
			_, isPath := (&call{deed: moves}).roleOf(name, false)
			return isPath
		})
		switch {
		case !tools.IsRead(tool.Name, nil):
			writers++
			withPaths += min(at+1, 1)
		case at < 0 || !tool.Input.Prop(required[at]).Is("string") || tools.Action(tool.Name, nil).Verb == "list":
		case tellsAbout.MatchString(value.Fold(tool.Name)):
			all.probes = slices.Insert(all.probes, 0, probe{tool, required[at]})
		default:
			all.probes = append(all.probes, probe{tool, required[at]})
		}
	}
	all.mostTakePaths = withPaths > 0 && 4*withPaths >= 3*writers
	for _, c := range tools.Collections {
		if all.texts == nil && c.Body != "" && pathName.MatchString(value.Fold(c.Key[len(c.Key)-1].Name)) {
			all.texts = c
		}
	}
	return all
}
