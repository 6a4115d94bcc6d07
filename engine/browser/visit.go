package browser

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"mcpdelta/engine/value"
)

// A visit is one run of a helper.
type visit struct {
	*Browser
	ctx  context.Context
	call Call

	terse  bool     // ask for no more of a snapshot than its tool gives by default
	pageID any      // once a tool has needed it
	page   *element // the last snapshot; nil after an action that may have changed the page
}

// act calls a tool, on an element and with an input if it takes them.
func (v *visit) act(a *action, e *element, input any) (string, error) {
	args := &value.Object{}
	if a.page != "" {
		if err := v.findPage(a); err != nil {
			return "", err
		}
		args.Set(a.page, v.pageID)
	}
	if a.about != "" {
		args.Set(a.about, short(e.label()))
	}
	if a.element != "" {
		if e.ref == "" {
			return "", value.Problem{What: "« " + e.label() + " » is hidden or covered", Fix: "close what covers it, or waitFor it"}
		}
		args.Set(a.element, e.ref)
	}
	if a.input != "" {
		args.Set(a.input, input)
	}
	if a == v.snapshot && !v.terse && a.tool.Input.Prop("verbose").Is("boolean") {
		args.Set("verbose", true) // or rows and groups are left out
	}
	return v.call(v.ctx, a.tool.Name, args)
}

var selectedPage = regexp.MustCompile(`(?m)^\W*(\d+)\b.*(?:\[selected\]|\(current\))`)

func (v *visit) findPage(a *action) error {
	if v.pageID != nil {
		return nil
	}
	listing, err := v.call(v.ctx, v.pages.tool.Name, &value.Object{})
	if err != nil {
		return err
	}
	m := selectedPage.FindStringSubmatch(listing)
	if m == nil {
		return value.Problem{What: "no page is selected", Fix: "open or select one with the connector's own tools"}
	}
	if v.pageID = m[1]; a.tool.Input.Prop(a.page).Allows("number") {
		v.pageID = value.Number(m[1])
	}
	return nil
}

// A dialogOpen is the error for a page that an alert or a confirm blocks.
type dialogOpen struct{ value.Problem }

var dialogMessage = regexp.MustCompile(`dialog with message "(.*)"\]|(?m:^(?:alert|confirm|prompt|beforeunload): (.*?)\.?$)`)

// dialogIn returns the dialog that a tool's answer or failure reports.
func dialogIn(answer string) (dialogOpen, bool) {
	m := dialogMessage.FindStringSubmatch(answer)
	if m == nil || !strings.Contains(answer, "dialog") {
		return dialogOpen{}, false
	}
	return dialogOpen{value.Problem{What: "a dialog is open: « " + m[1] + m[2] + " »", Fix: `press("OK") or press("Cancel")`}}, true
}

func (v *visit) look() (*element, error) {
	if v.page != nil {
		return v.page, nil
	}
	answer, err := v.act(v.snapshot, nil, nil)
	if err != nil {
		if dialog, ok := dialogIn(err.Error()); ok {
			return nil, dialog
		}
		return nil, err
	}
	v.page = parseSnapshot(answer)
	return v.page, nil
}

// await looks at the page again and again, until try no longer finds something missing or the time is up.
func (v *visit) await(limit time.Duration, try func(page *element) error) error {
	deadline := time.Now().Add(limit)
	for pause, fresh := 50*time.Millisecond, v.page == nil; ; pause, fresh = min(2*pause, time.Second), true {
		page, err := v.look()
		if err == nil {
			err = try(page)
		}
		if !errors.As(err, new(missing)) || fresh && time.Now().After(deadline) {
			return err
		}
		v.page = nil
		select {
		case <-v.ctx.Done():
			return context.Cause(v.ctx)
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// find returns the element that q means, once it is there and enabled.
func (v *visit) find(q query) (e *element, err error) {
	err = v.await(v.patience, func(page *element) (err error) {
		if e, err = q.find(page); err == nil && e.disabled {
			return missing{value.Problem{What: "« " + e.label() + " » is disabled", Fix: "see what the page asks for with read()"}}
		}
		return err
	})
	return e, err
}

// clickOn clicks, and returns a note if that opened a dialog.
func (v *visit) clickOn(e *element) (any, error) {
	v.page = nil
	return noteOf(v.act(v.click, e, nil))
}

func noteOf(answer string, err error) (any, error) {
	if dialog, ok := dialogIn(answer); ok && err == nil {
		return dialog.Error(), nil
	}
	return nil, err
}
