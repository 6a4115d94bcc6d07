package report

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// SetOutput words what a program logged and returned, with its placeholders filled
// in as far as the task got, and takes the images out of it.
func (a *Answer) SetOutput(pending value.Pending, returned *value.Box, logs []string) {
	lines := make([]string, 0, len(logs)+1)
	for _, line := range logs {
		lines = append(lines, value.Text(Fill(a.Result, pending, line)))
	}
	if returned != nil && !a.IsError() && a.Outcome != txn.Waiting { // else it may tell of changes that were not made
		a.Returned = &value.Box{V: withoutMedia(Fill(a.Result, pending, returned.V), &a.Media)}
		lines = append(lines, "Returned: "+value.Text(a.Returned.V))
	}
	a.Output = strings.Join(lines, "\n")
}

// Fill replaces placeholders with what the writes of a result answered, or else with words. r may be nil.
func Fill(r *txn.Result, pending value.Pending, x any) any {
	if r == nil || r.Plan == nil {
		return Spell(&plan.Plan{Pending: pending}, x)
	}
	if r.Run != nil {
		filled, err := r.Plan.Pending.Resolve(x, func(slot int, path []string) (any, error) {
			if found, ok := r.Run.Lookup(slot, path); ok {
				return found, nil
			}
			return r.Plan.Pending.Token(slot, path...), nil
		})
		if err == nil {
			x = filled
		}
	}
	return Spell(r.Plan, x)
}

// WithMedia returns an answer as a program gets it. Images and the like are
// under media, each as {type, mimeType, data}, and the AI sees those that the program returns.
func WithMedia(answer *connector.Answer) any {
	if len(answer.Media) == 0 {
		return answer.Whole()
	}
	out := value.Of("text", answer.Whole())
	if structured, ok := answer.Whole().(*value.Object); ok {
		out = structured.Copy()
	}
	items := make([]any, len(answer.Media))
	for i, m := range answer.Media {
		item := value.Of("type", m.Type, "mimeType", m.MIME)
		if m.Data != nil {
			item.Set("data", base64.StdEncoding.EncodeToString(m.Data))
		}
		if m.URI != "" {
			item.Set("uri", m.URI)
		}
		if m.Name != "" {
			item.Set("name", m.Name)
		}
		items[i] = item
	}
	out.Set("media", items)
	return out
}

// withoutMedia returns v with each image, sound or binary resource moved to media.
func withoutMedia(v any, media *[]connector.Media) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = withoutMedia(item, media)
		}
		return out
	case *value.Object:
		if m, ok := asMedia(v); ok {
			i := slices.IndexFunc(*media, func(other connector.Media) bool { return slices.Equal(other.Data, m.Data) })
			if i < 0 {
				i, *media = len(*media), append(*media, m)
			}
			return fmt.Sprintf("[%s %d, attached]", m.Type, i+1)
		}
		out := &value.Object{}
		for name, item := range v.All() {
			out.Set(name, withoutMedia(item, media))
		}
		return out
	}
	return v
}

func asMedia(o *value.Object) (connector.Media, bool) {
	m := connector.Media{Type: o.Str("type"), MIME: o.Str("mimeType"), URI: o.Str("uri")}
	if !slices.Contains([]string{"image", "audio", "resource"}, m.Type) || m.MIME == "" || o.Str("data") == "" {
		return m, false
	}
	var err error
	m.Data, err = base64.StdEncoding.DecodeString(o.Str("data"))
	return m, err == nil
}
