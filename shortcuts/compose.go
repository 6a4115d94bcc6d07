package shortcuts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"mcpdelta/engine/syntax"
	"mcpdelta/engine/value"
)

// A Step is a program that ran, and what it did.
type Step struct {
	Task    string
	Code    string
	Args    *value.Object
	Created []Object
	// Changed are the objects that were there before it, and that it changed or deleted.
	Changed []Object
	// Reshaped is set if a later .get() might find something else because of it, even by
	// the key of an older object: it deleted or renamed an object, or called a tool as it is.
	Reshaped bool
}

// leaves reports whether next gets the same object by a key, whether or not the
// changes of s are made yet. key is nil where the program computes it.
func (s Step) leaves(next Step, collection string, key any) bool {
	named := func(o Object) bool {
		_, v := o.key()
		return o.Collection == collection && key != nil && value.Equal(v, key)
	}
	isOlder := slices.ContainsFunc(next.Changed, named) && !slices.ContainsFunc(s.Created, named)
	return !s.Reshaped && (len(s.Created) == 0 || isOlder)
}

// An Object is one that a step created or changed.
type Object struct {
	Collection string
	ID         *value.Object // scope and key parts, in order
}

func (o Object) key() (name string, v any) {
	if parts := o.ID.Keys(); len(parts) > 0 {
		name = parts[len(parts)-1]
	}
	return name, o.ID.Get(name)
}

// A Composition is steps made into one program that takes inputs.
type Composition struct {
	Code  string
	Args  *value.Object // with these it does what the steps did
	Notes []string      // what its user should know
}

// A composer holds what Compose has learned so far.
type composer struct {
	Composition
	steps  []Step
	inputs []*binding
	made   []*binding // keys that a service gave to what earlier steps created
	lets   []string   // the variables that hold those objects
}

// Compose joins steps into one program, in which each value of params is an
// input. With no params, the steps' own args are the inputs. A secret among
// those, and a name that a step gave to a new object, always become inputs.
//
// connectors are the globals through which programs reach connectors.
func Compose(steps []Step, params *value.Object, connectors []string, secrets *value.Secrets) (*Composition, error) {
	c := &composer{steps: steps, Composition: Composition{Args: &value.Object{}}}
	for name, v := range params.All() {
		if same := c.input(v); same != nil {
			return nil, fmt.Errorf("%s and %s have the same value, so nothing tells where each belongs; keep a program that reads them from args", same.name, name)
		}
		c.addInput(name, v)
	}
	if err := c.inferInputs(params.Len() == 0, secrets); err != nil {
		return nil, err
	}
	var parts []string
	var waiting Step // what the steps since the last commit did
	for i, step := range steps {
		s, err := c.rewrite(i)
		if err != nil {
			return nil, unreadableStep(step, err)
		}
		if i > 0 && s.needsCommit(connectors, func(collection string, key any) bool { return waiting.leaves(step, collection, key) }) {
			parts, waiting = append(parts, "await world.commit();"), Step{}
		}
		waiting.Reshaped, waiting.Created = waiting.Reshaped || step.Reshaped, append(waiting.Created, step.Created...)
		parts = append(parts, c.wrap(i, s))
	}
	if err := c.checkFound(params); err != nil {
		return nil, err
	}
	if c.lets != nil {
		parts = slices.Insert(parts, 0, "let "+strings.Join(c.lets, ", ")+";")
	}
	c.Code = strings.Join(append(guardsOf(c.inputs), parts...), "\n\n")
	if _, err := parseJavaScript(c.Code); err != nil {
		return nil, unreadableStep(steps[len(steps)-1], err)
	}
	return &c.Composition, nil
}

func unreadableStep(step Step, err error) error {
	return fmt.Errorf("the program of %s cannot be given inputs (%w); run it again reading them from args, with keep on that call", step.Task, err)
}

func (c *composer) input(v any) *binding {
	if i := slices.IndexFunc(c.inputs, func(b *binding) bool { return value.Equal(b.value, v) }); i >= 0 {
		return c.inputs[i]
	}
	return nil
}

func (c *composer) addInput(name string, v any) *binding {
	b := &binding{name: nextFree(name, c.Args.Has), value: v}
	b.expr = argsDot(b.name)
	c.Args.Set(b.name, v)
	c.inputs = append(c.inputs, b)
	return b
}

func argsDot(name string) string {
	if value.Identifier(name) {
		return "args." + name
	}
	return "args[" + value.Literal(name) + "]"
}

// inferInputs adds the inputs that were not asked for.
func (c *composer) inferInputs(allArgs bool, secrets *value.Secrets) error {
	for _, step := range c.steps {
		masked := secrets.Mask(step.Args.Copy()).(*value.Object)
		for name, v := range step.Args.All() {
			secret := !value.Equal(v, masked.Get(name)) && c.input(v) == nil
			if (allArgs || secret) && !c.passes(name, v) {
				// A literal that happens to equal an argument is not that argument.
				c.Args.Set(nextFree(name, c.Args.Has), v)
			}
		}
	}
	for _, step := range c.steps {
		created := slices.Clone(step.Created)
		slices.SortStableFunc(created, func(a, b Object) int { return a.ID.Len() - b.ID.Len() })
		for _, creation := range created {
			if err := c.inferName(step, creation); err != nil {
				return unreadableStep(step, err)
			}
		}
	}
	return nil
}

// passes reports whether the input of that name has that value.
func (c *composer) passes(name string, v any) bool {
	return c.Args.Has(name) && value.Equal(c.Args.Get(name), v)
}

// inferName makes an input of a key that the step chose itself, unless an input
// already makes the object a new one.
func (c *composer) inferName(step Step, creation Object) error {
	varies := false
	value.Walk(c.Args, func(input any) {
		value.Walk(creation.ID, func(part any) {
			_, inside := setting{}.interpolate("", value.Text(part), []*binding{{value: input}})
			varies = varies || inside || value.Equal(part, input)
		})
	})
	_, key := creation.key()
	if varies || value.Kind(key) != "string" {
		return nil
	}
	s, err := parseProgram(step.Code)
	if err != nil {
		return err
	}
	chosen := false
	value.Walk(step.Args, func(v any) { chosen = chosen || v == key })
	syntax.Inspect(s.body, func(n, parent ast.Node) bool {
		v, _ := literalValue(n)
		chosen = chosen || value.Equal(v, key) && isData(n, parent)
		return !chosen
	})
	if chosen {
		b := c.addInput(makeName(creation.Collection), key)
		c.Notes = append(c.Notes, fmt.Sprintf("%s is an input too: it names a new %s, so each run needs another.", b.name, creation.Collection))
	}
	return nil
}

// rewrite returns step i with its values bound, ready to be patched.
func (c *composer) rewrite(i int) (*source, error) {
	step := c.steps[i]
	s, err := parseProgram(trimCode(lineEnds.Replace(step.Code)))
	if err == nil {
		s, err = s.unmuffled()
	}
	if err != nil {
		return nil, err
	}
	if s.isFunction() && (len(c.steps) > 1 || step.Args.Len() > 0) {
		return nil, errors.New("it is written as one function")
	}
	if s, err = c.giveArgs(s, step.Args); err != nil {
		return nil, err
	}
	s.bind(slices.Concat(c.inputs, c.made))
	for _, creation := range step.Created {
		c.link(i, s, creation)
	}
	return s, nil
}

// giveArgs makes a step see the args that it ran with, while the shortcut's own
// stay in reach. It does nothing if those are the same.
func (c *composer) giveArgs(s *source, args *value.Object) (*source, error) {
	same := !s.declares("args")
	var members []string
	for name, v := range args.All() {
		expr := value.Literal(v)
		for input, given := range c.Args.All() {
			if value.Equal(given, v) && (input == name || !c.passes(name, v)) {
				expr = argsDot(input)
			}
		}
		if b := c.input(v); b != nil && expr == b.expr {
			b.found++
		}
		same = same && c.passes(name, v)
		members = append(members, propertyName(name)+": "+expr)
	}
	if same {
		return s, nil
	}
	taken := func(name string) bool { return s.uses(name) > 0 }
	given, own := nextFree("given", taken), nextFree("own", taken)
	declared, read := syntax.Declaration(s.body, "args"), false
	for _, mention := range syntax.Mentions(s.body, "args") {
		// In const args = args ?? {}, only the second is what the step was given.
		if declared != nil && !slices.Contains(syntax.Mentions(declared, "args")[1:], mention) {
			s.rename(mention, own)
			continue
		}
		s.rename(mention, given)
		read = true
	}
	switch {
	case !read:
		return parseJavaScript(s.patched())
	case members == nil:
		return parseJavaScript("const " + given + " = {};\n" + s.patched())
	}
	return parseJavaScript("const " + given + " = { " + strings.Join(members, ", ") + " };\n" + s.patched())
}

// link makes later steps use the object that this run creates, where they name
// the key that the service gave the first time.
func (c *composer) link(i int, s *source, creation Object) {
	name, key := creation.key()
	if name == "" || c.input(key) != nil {
		return
	}
	b := &binding{value: key}
	if value.Kind(key) == "number" {
		b.key = name
	}
	user := c.laterUser(i, b)
	if user == "" {
		return
	}
	var sites []ast.Node
	before, after := "(", ")"
	syntax.Inspect(s.body, func(n, parent ast.Node) bool {
		if await, ok := n.(*ast.AwaitExpression); ok {
			if _, collection, verb := method(await.Argument); collection == creation.Collection && verb == "create" {
				sites = append(sites, await.Argument)
				if syntax.Is[*ast.ExpressionStatement](parent) {
					before, after = "", "" // a bracket would continue a line above that has no semicolon
				}
			}
		}
		return true
	})
	siblings := slices.DeleteFunc(slices.Clone(c.steps[i].Created), func(other Object) bool { return other.Collection != creation.Collection })
	if len(sites) != 1 || len(siblings) != 1 || !value.Identifier(name) {
		c.Notes = append(c.Notes, fmt.Sprintf("! %s names %s %s, which %s created: every run will use that one, not its own. To avoid it, keep one program that does both.",
			user, creation.Collection, value.Text(key), c.steps[i].Task))
		return
	}
	variable := nextFree("new_"+makeName(creation.Collection), func(name string) bool {
		return slices.Contains(c.lets, name) || slices.ContainsFunc(c.steps, func(step Step) bool { return strings.Contains(step.Code, name) })
	})
	start, end := strings.LastIndex(s.code[:offset(sites[0].Idx0())], "await"), offset(sites[0].Idx1())
	s.patches = append(s.patches, patch{start, start, before + variable + " = "}, patch{end, end, after})
	b.expr = variable + "." + name
	c.lets, c.made = append(c.lets, variable), append(c.made, b)
}

// laterUser returns the first task after step i that names a binding's value, or "".
func (c *composer) laterUser(i int, b *binding) string {
	for _, later := range c.steps[i+1:] {
		if s, err := parseProgram("(" + value.Literal(later.Args.Copy()) + ");\n" + later.Code); err == nil {
			if s.bind([]*binding{b}); b.found > 0 {
				return later.Task
			}
		}
	}
	return ""
}

// wrap returns the text of step i. Of several, each has a function of its own.
func (c *composer) wrap(i int, s *source) string {
	if len(c.steps) == 1 {
		return s.patched()
	}
	// A program that ends in main() is waited for, and its last value is its result.
	if last := syntax.Result(s.body); last >= 0 {
		s.prefix(s.body.List[last], "return ")
	}
	code := s.patched()
	if !strings.Contains(s.code, "`") && !strings.Contains(s.code, "\\\n") { // in a long string, the indent is data
		code = "  " + strings.ReplaceAll(code, "\n", "\n  ")
	}
	code = "await (async () => {\n" + code + "\n})();"
	if i == len(c.steps)-1 {
		return "return " + code
	}
	return code
}

func (c *composer) checkFound(params *value.Object) error {
	var missing []string
	for _, b := range c.inputs {
		if b.found == 0 && params.Has(b.name) {
			missing = append(missing, b.name+" = "+value.Literal(b.value))
		}
	}
	if missing != nil {
		return fmt.Errorf("not found in the programs: %s → give each value exactly as it was written", strings.Join(missing, ", "))
	}
	return nil
}
