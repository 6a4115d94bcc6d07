package browser

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpdelta/engine/value"
)

var errUsage = errors.New("the arguments do not fit the helper")

// optionsIn returns the options that are the last argument, at index i, or errUsage.
func optionsIn(args []any, i int, known ...string) (*value.Object, error) {
	options, ok := at(args, i).(*value.Object)
	unknown := slices.ContainsFunc(options.Keys(), func(key string) bool { return !slices.Contains(known, key) })
	if len(args) > i+1 || !ok && at(args, i) != nil || unknown {
		return nil, errUsage
	}
	return options, nil
}

func whereIn(args []any, i int) (where, error) {
	options, err := optionsIn(args, i, "in", "nth")
	var w where
	if in, given := options.Lookup("in"); given {
		if w.in, _ = plain(in); w.in == "" {
			return w, errUsage
		}
	}
	if nth, given := options.Lookup("nth"); given {
		if w.nth, _ = strconv.Atoi(value.Text(nth)); w.nth < 1 {
			return w, value.Problem{What: "nth is " + value.Literal(nth), Fix: "count from 1"}
		}
	}
	return w, err
}

// plain returns a string or a number as text.
func plain(v any) (string, bool) {
	if kind := value.Kind(v); kind != "string" && kind != "number" {
		return "", false
	}
	return value.Text(v), true
}

// queryIn completes q with the label that is the first argument, and the Where at index i.
func queryIn(q query, args []any, i int) (_ query, err error) {
	if q.label, _ = plain(at(args, 0)); q.label == "" {
		return q, errUsage
	}
	q.where, err = whereIn(args, i)
	return q, err
}

func (v *visit) goTo(args []any) (any, error) {
	url, ok := at(args, 0).(string)
	if !ok || url == "" || len(args) > 1 {
		return nil, errUsage
	}
	answer, err := v.act(v.navigate, nil, url)
	note, err := noteOf(answer, err)
	if title := pageTitle.FindStringSubmatch(answer); title != nil && note == nil && err == nil {
		return strings.TrimSpace(title[1]), nil
	}
	return note, err
}

var pageTitle = regexp.MustCompile(`(?im)^\W*(?:page )?title: (.*)`)

var (
	fieldQuery = query{noun: "field", loose: true, kinds: []func(*element) bool{func(e *element) bool { return e.isField() || e.isRadioGroup() }}}
	tickQuery  = query{noun: "checkbox or radio button", loose: true, kinds: []func(*element) bool{func(e *element) bool { return e.is(toggleRoles...) }}}
	listQuery  = query{noun: "list", loose: true, kinds: []func(*element) bool{func(e *element) bool { return e.is(listRoles...) || e.isRadioGroup() }}}
	pressQuery = query{noun: "button or link", kinds: []func(*element) bool{
		func(e *element) bool { return e.is(buttonRoles...) || e.is(toggleRoles...) || e.is(listRoles...) },
		// A page's script may make anything a button.
		func(e *element) bool {
			return e.pointer || e.role == "generic" && len(e.children) == 1 && e.children[0].role == "text"
		},
	}}
	optionQuery = query{noun: "option", kinds: []func(*element) bool{func(e *element) bool { return e.is("option", "radio", "menuitem", "menuitemradio") }}}
)

func (e *element) isRadioGroup() bool {
	if !e.is("radiogroup", "group") || e.name == "" {
		return false
	}
	fields := e.all((*element).isField)
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(field *element) bool { return field.role != "radio" })
}

// fieldsIn returns the fields of fill({ label: value }) or fill(label, value), and the index of the next argument.
func fieldsIn(args []any) (*value.Object, int) {
	if label, ok := at(args, 0).(string); ok && len(args) > 1 {
		return value.Of(label, args[1]), 2
	}
	fields, _ := at(args, 0).(*value.Object)
	return fields, 1
}

func (v *visit) fill(args []any) (any, error) {
	fields, next := fieldsIn(args)
	if fields.Len() == 0 {
		return nil, errUsage
	}
	w, err := whereIn(args, next)
	if err != nil {
		return nil, err
	}
	for label, given := range fields.All() {
		q := fieldQuery
		q.label, q.where = label, w
		field, err := v.find(q)
		if err != nil {
			return nil, err
		}
		if field.is(textRoles...) && secretLabel(field.label()) && !secretLabel(label) { // Secrets could not tell
			return nil, value.Problem{What: "« " + label + " » is the field « " + field.label() + " », which takes a secret", Fix: "give its whole label, so that what is typed is masked"}
		}
		if err := v.set(field, given); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// set gives a field of any kind its value.
func (v *visit) set(field *element, given any) error {
	text, isText := plain(given)
	on, isBool := given.(bool)
	switch {
	case field.is(toggleRoles...) && isBool:
		return v.toggle(field, on)
	case field.is(toggleRoles...):
		return value.Problem{What: "« " + field.label() + " » is a " + field.role, Fix: "give it true or false"}
	case !field.is(textRoles...):
		if err := v.pick(field, given); !isText || !errors.As(err, new(onlyTyped)) {
			return err
		}
		return nil // a text field that only makes suggestions
	case !isText:
		return value.Problem{What: "« " + field.label() + " » was given " + value.Kind(given), Fix: "give it text"}
	}
	_, err := v.act(v.enter, field, text)
	return err
}

func (v *visit) tick(args []any) (any, error) {
	on, given := at(args, 1).(bool)
	if _, isWhere := at(args, 1).(*value.Object); isWhere {
		args = slices.Insert(args, 1, nil)
	} else if !given && at(args, 1) != nil {
		return nil, errUsage
	}
	q, err := queryIn(tickQuery, args, 2)
	if err != nil {
		return nil, err
	}
	box, err := v.find(q)
	if err != nil {
		return nil, err
	}
	return nil, v.toggle(box, on || !given)
}

func (v *visit) toggle(box *element, on bool) (err error) {
	switch {
	case box.checked == on:
	case box.role == "radio" && !on:
		err = value.Problem{What: "« " + box.label() + " » is a radio button, which cannot be cleared", Fix: "tick another of its group"}
	default:
		_, err = v.clickOn(box)
	}
	return err
}

func (v *visit) selectOption(args []any) (any, error) {
	q, err := queryIn(listQuery, args, 2)
	if err != nil {
		return nil, err
	}
	list, err := v.find(q)
	if err != nil {
		return nil, err
	}
	return nil, v.pick(list, at(args, 1))
}

// pick chooses one option or several, in a select, a radio group or a list that a script draws.
func (v *visit) pick(list *element, given any) error {
	wanted, several := given.([]any)
	if !several {
		wanted = []any{given}
	}
	var queries []query
	for _, option := range wanted {
		q := optionQuery
		if q.label, _ = plain(option); q.label == "" {
			return value.Problem{What: "« " + list.label() + " » was given " + value.Literal(option), Fix: "give it the text of an option"}
		}
		queries = append(queries, q)
	}
	if len(list.options()) > 0 && (list.role == "combobox" || list.role == "listbox" && several) {
		return v.pickNative(list, queries)
	}
	for _, q := range queries {
		if err := v.pickByClicking(list, q); err != nil {
			return err
		}
	}
	return nil
}

// optionIn returns the option that q means. A connector's tool may choose a disabled one, which no person could.
func (q query) optionIn(list *element) (*element, error) {
	option, err := q.find(list)
	if err == nil && option.disabled {
		err = value.Problem{What: "« " + option.label() + " » is disabled", Fix: "choose another"}
	}
	if err != nil {
		return nil, fmt.Errorf("in « %s »: %w", list.label(), err)
	}
	return option, nil
}

func (v *visit) pickNative(list *element, queries []query) error {
	var labels []any
	for _, q := range queries {
		option, err := q.optionIn(list)
		if err != nil {
			return err
		}
		labels = append(labels, option.label())
	}
	a := v.choose
	if a == nil {
		// A tool for typing looks an option up in its server's last snapshot,
		// and may miss it among the extra levels of a verbose one.
		a, v.terse = v.enter, true
		_, err := v.act(v.snapshot, nil, nil)
		if v.terse = false; err != nil {
			return err
		}
	}
	var input any = labels
	if !a.tool.Input.Prop(a.input).Is("array") {
		if len(labels) != 1 {
			return value.Problem{What: "this connector chooses one option at a time", Fix: "give « " + list.label() + " » a single option"}
		}
		input = labels[0]
	}
	v.page = nil
	_, err := v.act(a, list, input)
	return err
}

// An onlyTyped is the error for an option whose text a list took, but did not offer.
type onlyTyped struct{ error }

func (v *visit) pickByClicking(list *element, q query) error {
	if list.role != "combobox" {
		option, err := q.optionIn(list)
		if err != nil {
			return err
		}
		return v.toggle(option, true)
	}
	// Its options appear, anywhere in the page, once it is opened or typed in.
	q.kinds = []func(*element) bool{func(e *element) bool {
		return e.is("option", "menuitem", "menuitemradio") && e.parent.role != "combobox"
	}}
	if _, err := v.clickOn(list); err != nil {
		return err
	}
	option, err := v.find(q)
	if errors.As(err, new(missing)) {
		if _, typeErr := v.act(v.enter, list, q.label); typeErr != nil {
			return fmt.Errorf("in « %s »: %w", list.label(), err)
		}
		v.page = nil
		if option, err = v.find(q); errors.As(err, new(missing)) {
			return onlyTyped{fmt.Errorf("in « %s », where it is now typed: %w", list.label(), err)}
		}
	}
	if err == nil {
		_, err = v.clickOn(option)
	}
	return err
}

var keyName = regexp.MustCompile(`^((Control|Shift|Alt|Meta)\+)+\w+$|^(Enter|Escape|Tab|Space|Arrow(Up|Down|Left|Right)|Page(Up|Down))$`)

func (v *visit) press(args []any) (any, error) {
	q, err := queryIn(pressQuery, args, 1)
	if err != nil {
		return nil, err
	}
	if v.key != nil && q.where == (where{}) && keyName.MatchString(q.label) {
		if page, err := v.look(); err == nil && len(q.labelled(page)) == 0 {
			return noteOf(v.act(v.key, nil, q.label))
		}
	}
	e, err := v.find(q)
	if accept, answers := dialogAnswers[normal(q.label)]; answers && v.dialog != nil && errors.As(err, new(dialogOpen)) {
		return v.answerDialog(accept)
	}
	if err != nil {
		return nil, err
	}
	return v.clickOn(e)
}

var dialogAnswers = map[string]bool{"ok": true, "yes": true, "cancel": false, "no": false}

func (v *visit) answerDialog(accept bool) (any, error) {
	var answer any = accept
	if !v.dialog.tool.Input.Prop(v.dialog.input).Is("boolean") {
		if answer = "dismiss"; accept {
			answer = "accept"
		}
	}
	return noteOf(v.act(v.dialog, nil, answer))
}

func (v *visit) waitFor(args []any) (any, error) {
	text, _ := at(args, 0).(string)
	options, err := optionsIn(args, 1, "gone", "seconds")
	gone, isBool := cmp.Or(options.Get("gone"), any(false)).(bool)
	given, isNumber := cmp.Or(options.Get("seconds"), any(value.Int(10))).(value.Number)
	if err != nil || squeeze(text) == "" || !isBool || !isNumber {
		return nil, errUsage
	}
	seconds := min(given.Float(), 600)
	return nil, v.await(time.Duration(seconds*float64(time.Second)), func(page *element) error {
		wanted := strings.ToLower(squeeze(text))
		shown := render(page)
		if there := strings.Contains(strings.ToLower(page.words()+"\n"+shown), wanted); there != gone {
			return nil
		}
		what := "did not appear"
		if gone {
			what = "was still there"
		}
		return missing{value.Problem{What: fmt.Sprintf("« %s » %s after %g s", text, what, seconds), Fix: "the page reads: " + strconv.Quote(value.Shorten(shown, 600))}}
	})
}

var partQuery = query{noun: "heading or part", loose: true, kinds: []func(*element) bool{func(e *element) bool {
	return e.role == "heading" || e.name != "" && (e.is(itemRoles...) || e.is("table", "grid", "list", "status", "alert"))
}}}

func (v *visit) read(args []any) (any, error) {
	if len(args) == 0 {
		page, err := v.look()
		if err != nil {
			return nil, err
		}
		return render(page), nil
	}
	q, err := queryIn(partQuery, args, 1)
	if err != nil {
		return nil, err
	}
	part, err := v.find(q)
	if err != nil {
		return nil, err
	}
	// A heading that is alone in its box heads what follows the box.
	if part.role == "heading" && part.sibling(1) == nil && part.parent.parent != nil {
		siblings := part.parent.parent.children
		return render(siblings[slices.Index(siblings, part.parent):]...), nil
	}
	return render(part.section()...), nil
}
