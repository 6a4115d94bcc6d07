// Package gist boils a task down to the little that it takes to say what it did:
// which objects, how many, and which of their fields. The history keeps a gist
// beside each task, so that listing tasks costs the same whatever their size.
// A gist is data. Whoever shows it finds the words.
package gist

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

const (
	// MostNamed is the longest list of fields that a deed spells out.
	MostNamed = 4
	// longestText bounds a title or a subject. A longer one is left out and not cut, which could leave half a secret.
	longestText = 300
)

// A Gist is a task in brief. It is a stored format.
type Gist struct {
	Deeds []Deed `json:"deeds,omitempty"`
	// Calls holds the tools whose work no object accounts for.
	Calls []Call `json:"calls,omitempty"`
	// Meant says that those are what the task was to do, and not what it did.
	Meant bool `json:"meant,omitempty"`
	// Unseen says that reads showed no change for those calls.
	Unseen bool `json:"unseen,omitempty"`
	Warned bool `json:"warned,omitempty"` // it has notes
	// Restated holds the places of those that only put in words what its calls and this gist tell.
	Restated []int `json:"restated,omitempty"`

	UndoOf string `json:"undoOf,omitempty"`
	// Rewound counts the tasks that a rewind takes back.
	Rewound int `json:"rewound,omitempty"`
	// Cause is what stopped or refused it, in the words of whoever did.
	Cause string `json:"cause,omitempty"`
	// PutBack counts the objects that its rollback read back as they were before.
	PutBack int `json:"putBack,omitempty"`
	// Untouched says that it stopped, and is known to have changed nothing.
	Untouched bool `json:"untouched,omitempty"`
	// NewPlan names the plan that took its place when its objects changed.
	NewPlan string `json:"newPlan,omitempty"`
}

// A Deed is one kind of change to the objects of one kind. Name, Title and From are the first one's.
type Deed struct {
	Kind  Kind   `json:"kind"`
	Noun  string `json:"noun"`
	Table string `json:"table,omitempty"`
	Count int    `json:"count"`
	Name  string `json:"name,omitempty"`
	Title string `json:"title,omitempty"`
	From  string `json:"from,omitempty"`
	// Fields names those that changed, if they are few and the same in all.
	Fields []string `json:"fields,omitempty"`
}

// A Call is the uses of one tool.
type Call struct {
	Tool  string `json:"tool"`
	Count int    `json:"count"`
	// Subject is what they work on, if all name the same thing.
	Subject string `json:"subject,omitempty"`
}

// Deeds groups changed objects, the gravest first.
func Deeds(objects []Object) (deeds []Deed) {
	for _, group := range Groups(objects) {
		deed := group[0].Deed(group[0].Kind(), len(group))
		if deed.Kind == Changed {
			deed.Fields = sharedFields(group)
		}
		deeds = append(deeds, deed)
	}
	return deeds
}

// Deed returns the deed of count objects, of which o is the first.
func (o Object) Deed(kind Kind, count int) Deed {
	_, name := o.ref()
	return Deed{Kind: kind, Noun: o.Noun(), Table: o.Table(), Count: count, Name: name, Title: o.Title(), From: o.From}
}

// sharedFields returns the fields that change, if they are few and the same in all the objects.
func sharedFields(objects []Object) []string {
	fields := ChangedFields(objects)
	unlike := func(o Object) bool { return len(ChangedFields([]Object{o})) != len(fields) }
	if len(fields) > MostNamed || slices.ContainsFunc(objects, unlike) {
		return nil
	}
	return fields
}

// Groups gathers the objects that are of one kind and change in one way, the gravest first.
func Groups(objects []Object) [][]Object {
	groups := GroupBy(objects, func(o Object) string {
		return strings.Join([]string{string(o.Kind()), o.Connector, o.Collection, o.Noun()}, "\x00")
	})
	slices.SortStableFunc(groups, func(a, b []Object) int {
		return slices.Index(gravity, a[0].Kind()) - slices.Index(gravity, b[0].Kind())
	})
	return groups
}

// GroupBy groups items by key, in order of first appearance.
func GroupBy[T any](items []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// AddCall counts one more use of a tool.
func (g *Gist) AddCall(tool, subject string) {
	i := slices.IndexFunc(g.Calls, func(c Call) bool { return c.Tool == tool })
	if i < 0 {
		g.Calls = append(g.Calls, Call{Tool: tool, Count: 1, Subject: subject})
		return
	}
	g.Calls[i].Count++
	if g.Calls[i].Subject != subject {
		g.Calls[i].Subject = ""
	}
}

// subjectNames end the names of the arguments that say what a call works on, the most telling first.
var subjectNames = []string{"path", "source", "id", "key", "number", "name", "table", "title", "subject", "url", "channel", "sql", "query"}

// Subject returns what a call's arguments say that it works on, or "".
func Subject(args *value.Object) string {
	for _, wanted := range subjectNames {
		for name, v := range args.All() {
			if kind := value.Kind(v); endsIn(name, wanted) && (kind == "string" || kind == "number") {
				return brief(value.Text(v))
			}
		}
	}
	return ""
}

// endsIn reports whether an argument is no secret, and has that last word: id, issue_id or issueId, but not paid.
func endsIn(name, word string) bool {
	camel := strings.ToUpper(word[:1]) + word[1:]
	ends := strings.HasSuffix(strings.ToLower("_"+name), "_"+word) || strings.HasSuffix(name, camel)
	return ends && !value.SecretName(name)
}

func brief(text string) string {
	if len(text) > longestText {
		return ""
	}
	return text
}

// Masked returns a copy with every text that came from a service passed through mask. g may be nil.
func (g *Gist) Masked(mask func(string) string) *Gist {
	if g == nil {
		return nil
	}
	out := *g
	out.Deeds, out.Calls = slices.Clone(g.Deeds), slices.Clone(g.Calls)
	out.Cause = value.Shorten(mask(g.Cause), 2*longestText)
	for i := range out.Deeds {
		d := &out.Deeds[i]
		d.Name, d.Title, d.From = mask(d.Name), mask(d.Title), mask(d.From)
	}
	for i := range out.Calls {
		out.Calls[i].Subject = mask(out.Calls[i].Subject)
	}
	return &out
}
