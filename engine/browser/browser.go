// Package browser gives a connector that has browser tools the helpers of live
// mode, which find elements by the label that a person reads on the page.
//
// A helper takes a snapshot of the page's accessibility tree, finds the one
// element that the label means, and calls the connector's own tool on it. It
// never guesses: where no element fits, or several do, it does nothing and
// lists the candidates.
package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/value"
)

// A Call makes one call of the connector, and returns the text of its answer.
type Call func(ctx context.Context, tool string, args *value.Object) (string, error)

// A Browser is the tools of one connector that drive a page. It holds no state
// of the page, and is safe for concurrent use.
type Browser struct {
	navigate, snapshot, click, enter *action
	choose, key, dialog, pages       *action // nil when the connector has none

	// patience is how long an element may take to appear.
	patience time.Duration
}

type helper struct {
	name, signature, about string
	acts                   bool
	do                     func(*visit, []any) (any, error)
}

var helpers = []helper{
	{"goto", "(url)", "gives the title", true, (*visit).goTo},
	{"fill", "({label: value}, where?)", "also lists, checkboxes and radio groups", true, (*visit).fill},
	{"press", "(label, where?)", `a button, a link, a key such as "Enter", a dialog's "OK"`, true, (*visit).press},
	{"select", "(label, option, where?)", "", true, (*visit).selectOption},
	{"tick", "(label, on?, where?)", "", true, (*visit).tick},
	{"waitFor", "(text, {gone?, seconds?}?)", "", false, (*visit).waitFor},
	{"read", "(heading?): string", "the page's text, or a part", false, (*visit).read},
}

const whereIs = "where is {in?: text of its row or section, nth?}"

func (h helper) usage() string {
	if strings.Contains(h.signature, "where") {
		return h.name + h.signature + "; " + whereIs
	}
	return h.name + h.signature
}

func helperNamed(name string) *helper {
	if i := slices.IndexFunc(helpers, func(h helper) bool { return h.name == name }); i >= 0 {
		return &helpers[i]
	}
	return nil
}

// Helpers returns the helpers' names.
func (*Browser) Helpers() (names []string) {
	for _, h := range helpers {
		names = append(names, h.name)
	}
	return names
}

// Acts reports whether a helper may change something. The others only look.
func (*Browser) Acts(name string) bool {
	h := helperNamed(name)
	return h == nil || h.acts
}

// Declare returns the helpers' lines in the typed API of the connector with that code name.
func (*Browser) Declare(connector string) string {
	var out strings.Builder
	out.WriteString("// " + whereIs + "\n")
	for _, h := range helpers {
		out.WriteString(connector + "." + h.name + h.signature)
		if h.about != "" {
			out.WriteString(" // " + h.about)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// Secrets returns what a helper would type into fields whose label names a
// secret. The connector's tool takes it under a name that does not.
func (*Browser) Secrets(name string, args []any) (secrets []string) {
	if fields, _ := fieldsIn(args); name == "fill" {
		for label, v := range fields.All() {
			if secretLabel(label) {
				secrets = append(secrets, value.Text(v))
			}
		}
	}
	return secrets
}

func secretLabel(label string) bool {
	bare, _, _ := strings.Cut(label, "(")
	return value.SecretName(strings.Join(strings.Fields(normal(bare)), "_"))
}

// Do runs a helper. Its calls go one after another, and are the only ones that
// should reach the connector meanwhile.
func (b *Browser) Do(ctx context.Context, call Call, name string, args []any) (any, error) {
	h := helperNamed(name)
	if h == nil {
		return nil, fmt.Errorf("there is no browser helper %s", name)
	}
	// Where a helper took a tool's name, the tool's own arguments still reach the tool.
	if own, ok := at(args, 0).(*value.Object); ok && b.enter.tool.Name == name && own.Has(b.enter.element) {
		return call(ctx, name, own)
	}
	result, err := h.do(&visit{Browser: b, ctx: ctx, call: call}, args)
	if errors.Is(err, errUsage) {
		return nil, value.Problem{What: "these arguments do not fit", Fix: "it takes " + h.usage()}
	}
	return result, err
}

func at(args []any, i int) any {
	if i < len(args) {
		return args[i]
	}
	return nil
}
