package program

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

// A place is a line of the program, or of a recipe.
type place struct {
	line   int
	recipe string
}

// A failure is an Error before it has crossed the pipe.
type failure struct {
	message string
	place
	request int // the request whose error the program did not catch, or 0
}

func (f *failure) Error() string { return f.message }

// Sources are named program0, and program1… for recipes, so that a stack
// tells them from eval and from the built-in globals.
const sourcePrefix = "program"

var stackLine = regexp.MustCompile(`(?m)^\tat (?:.* \()?(` + sourcePrefix + `\d+):(\d+):\d+\(\d+\)\)?$`)

func (r *run) sourceName(recipe string) string {
	i := slices.Index(r.recipes, recipe)
	if i < 0 {
		i, r.recipes = len(r.recipes), append(r.recipes, recipe)
	}
	return sourcePrefix + strconv.Itoa(i)
}

func (r *run) placeIn(source string, line int) (place, bool) {
	number, ours := strings.CutPrefix(source, sourcePrefix)
	i, err := strconv.Atoi(number)
	if !ours || err != nil || i >= len(r.recipes) {
		return place{}, false
	}
	return place{line: line, recipe: r.recipes[i]}, true
}

// placeOf returns the innermost frame that is in the author's own text.
func (r *run) placeOf(stack []goja.StackFrame) place {
	for i := range stack {
		if at, ok := r.placeIn(stack[i].SrcName(), stack[i].Position().Line); ok {
			return at
		}
	}
	return place{}
}

// here returns the line that is running.
func (r *run) here() place {
	var frames [4]goja.StackFrame
	return r.placeOf(r.rt.CaptureCallStack(len(frames), frames[:0]))
}

// throw throws a mistake and its fix in the program.
func (r *run) throw(what, fix string) {
	panic(r.newError(problem(what, fix)))
}

func (r *run) newError(message string) *goja.Object {
	e, err := r.rt.New(r.rt.Get("Error"), r.stringToJS(message))
	if err != nil { // the program has a global of that name
		return r.rt.NewTypeError("%s", message)
	}
	return e
}

// errorFrom returns an Error that, if the program does not catch it, ends it with f.
func (r *run) errorFrom(f failure) *goja.Object {
	e := r.newError(f.message)
	r.origins[e] = f
	return e
}

// explain words whatever ended the program.
func (r *run) explain(err error) failure {
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		return failure{message: pastStack, place: r.placeOf(overflow.Stack())}
	}
	if f, ok := errors.AsType[*failure](err); ok {
		if interrupt, ok := errors.AsType[*goja.InterruptedError](err); ok && f.line == 0 {
			f.place = r.placeOf(interrupt.Stack())
		}
		return *f
	}
	f := failure{message: "the program threw a value that cannot be shown"}
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		_ = r.protect(func() error { // wording a thrown object can run its code
			f = *r.failureOf(thrown.Value())
			return nil
		})
	}
	return f
}

// failureOf words a value that was thrown.
func (r *run) failureOf(thrown goja.Value) *failure {
	e, ok := thrown.(*goja.Object)
	if !ok || e.ClassName() != "Error" {
		return &failure{message: clip("the program threw " + value.Literal(r.peek(thrown))), place: r.thrownAt}
	}
	if all, ok := e.Get("errors").(*goja.Object); ok && propertyText(e, "message") == "" { // from Promise.any
		if first, ok := all.Get("0").(*goja.Object); ok {
			e = first
		}
	}
	f, known := r.origins[e]
	f.message = clip(r.advise(errorText(e)))
	if !known {
		for _, frame := range stackLine.FindAllStringSubmatch(propertyText(e, "stack"), 1) {
			line, _ := strconv.Atoi(frame[2])
			f.place, _ = r.placeIn(frame[1], line)
		}
	}
	return &f
}

// errorText returns an Error's message, after its name if that says more than "Error".
func errorText(e *goja.Object) string {
	name, message := cmp.Or(propertyText(e, "name"), "Error"), propertyText(e, "message")
	switch {
	case message == "":
		return name
	case name == "Error":
		return message
	}
	return name + ": " + message
}

func propertyText(o *goja.Object, name string) string {
	if v := o.Get(name); v != nil && !goja.IsUndefined(v) {
		return v.String()
	}
	return ""
}

func clip(message string) string { return value.Shorten(message, 16<<10) }

var (
	notDefined = regexp.MustCompile(`^ReferenceError: (\S+) is not defined$`)
	noMember   = regexp.MustCompile(`^TypeError: Object has no member '(.+)'$`)
)

// advise adds the fix to those of goja's messages that have a likely one.
func (r *run) advise(message string) string {
	if m := notDefined.FindStringSubmatch(message); m != nil {
		return problem(message, r.fixForGlobal(m[1]))
	}
	if m := noMember.FindStringSubmatch(message); m != nil {
		return problem("TypeError: "+m[1]+" is not a function", methodFixes[m[1]])
	}
	if message == "TypeError: Cannot convert undefined or null to object" {
		return problem("TypeError: undefined or null was used as an object", "a field on the way is absent; set it first, or test it with ?.")
	}
	if plain, ok := strings.CutPrefix(message, "TypeError: Receiver is not an object: "); ok {
		return problem("TypeError: a field was set on « "+plain+" », which is not an object", "assign the whole value instead")
	}
	if strings.HasSuffix(message, " on a dynamic array") {
		return problem(strings.TrimSuffix(message, "dynamic array")+"list", "change one of its items, or push a new one")
	}
	return message
}

const (
	fixByAssigning = "an object changes like a value: assign its fields, and they are saved at the end"
	fixByDeleting  = "delete an object with its collection's .delete(object), and a line with splice"
)

// methodFixes are for the methods that other libraries give to objects and collections.
var methodFixes = map[string]string{
	"save": fixByAssigning, "update": fixByAssigning, "set": fixByAssigning, "patch": fixByAssigning, "edit": fixByAssigning,
	"delete": fixByDeleting, "remove": fixByDeleting, "destroy": fixByDeleting,
	"commit": "world.commit() makes the changes so far",
}

func (r *run) fixForGlobal(name string) string {
	if why, ok := absentGlobals[name]; ok {
		return why
	}
	var paths []string
	for _, c := range r.connectors {
		if c.Has(name) {
			return "did you mean " + c.path + "." + name + "?"
		}
		paths = append(paths, c.path)
	}
	if near, ok := value.Nearest(name, append(slices.Clone(paths), "args", "recipes", "world", "console")); ok {
		return "did you mean " + near + "?"
	}
	if len(paths) == 0 {
		return "declare it; no connector is set up (mcpdelta add)"
	}
	return "declare it, or use a connector: " + listed(paths)
}

// suggestion returns "did you mean" for a name that is near a known one, and otherwise the fallback.
func suggestion(name string, known []string, fallback string) string {
	if near, ok := value.Nearest(name, known); ok {
		return "did you mean " + near + "?"
	}
	return fallback
}

// listed names the first few of many.
func listed(names []string) string {
	const most = 30
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
