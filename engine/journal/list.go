package journal

import (
	"slices"
	"strings"

	"mcpdelta/engine/search"
	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// A Query picks entries. One must match every field that is set.
type Query struct {
	Limit int    // the most to return; 0 for all
	From  string // a Page's Next, to go on from there

	Connector string
	// Object is a key (T-1, 7, acme/app/7), alone or after its collection and a
	// space: "ticket T-1", "tickets.ticket T-1".
	Object string
	// Search is what package search must find in the entry's line, program, calls,
	// notes or objects. Secrets are not searched.
	Search string
}

// A Page is the entries that a Query picked, newest first.
type Page struct {
	Lines []*Line `json:"entries"`
	Next  string  `json:"next,omitempty"` // set if older entries remain to be looked at
}

// List returns the newest entries that match. Where the history is damaged, it
// returns the newer ones along with the error.
func (j *Journal) List(q Query) (Page, error) {
	page := Page{Lines: []*Line{}}
	words := search.Parse(q.Search)
	err := j.links(q.From, func(r *gitstore.Reader, l *link) (bool, error) {
		if q.Limit > 0 && len(page.Lines) == q.Limit {
			page.Next = l.Commit
			return false, nil
		}
		if q.Connector != "" && !l.Concerns(q.Connector) {
			return true, nil
		}
		matches, err := l.touches(r, q)
		if matches {
			matches, err = l.mentions(r, words)
		}
		if matches {
			page.Lines = append(page.Lines, &l.Line)
		}
		return true, err
	})
	return page, err
}

// Concerns reports whether the entry has that connector among its own.
func (l *Line) Concerns(connector string) bool {
	return slices.ContainsFunc(l.Connectors, func(name string) bool { return sameName(name, connector) })
}

// sameName also takes a name as programs spell it: my_tickets for my-tickets.
func sameName(a, b string) bool {
	return strings.ReplaceAll(a, "-", "_") == strings.ReplaceAll(b, "-", "_")
}

func (l *link) touches(r *gitstore.Reader, q Query) (bool, error) {
	if q.Object == "" || l.Objects == 0 {
		return q.Object == "", nil
	}
	e, err := l.entry(r)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(e.Objects, func(s Snapshot) bool {
		return (q.Connector == "" || sameName(s.Connector, q.Connector)) && s.goesBy(q.Object)
	}), nil
}

func (s Snapshot) goesBy(name string) bool {
	parts := strings.Split(s.Key(), "/") // a path goes by its last names too
	kind, key, _ := strings.Cut(name, " ")
	ofKind := kind == s.Collection || sameName(kind, s.Connector+"."+s.Collection)
	for i := range parts {
		if tail := strings.Join(parts[i:], "/"); tail == name || ofKind && tail == key {
			return true
		}
	}
	return false
}

// mentions reads no more of an entry than it takes to find every word.
func (l *link) mentions(r *gitstore.Reader, words search.Query) (bool, error) {
	if len(words) > 0 {
		words = words.Without(search.Prepare(l.String() + " " + l.Shortcut + " " + strings.Join(l.Connectors, " ")))
	}
	if len(words) == 0 {
		return true, nil
	}
	e, err := l.wholeEntry(r)
	if err != nil {
		return false, err
	}
	return len(words.Without(hideEntry(e).Searchable())) == 0, nil
}

// Searchable returns the program, calls, notes and objects of an entry whose secrets are hidden.
func (e *Entry) Searchable() search.Text {
	texts := []string{e.Describe()}
	for _, s := range e.Objects {
		texts = append(texts, s.Name())
		value.Walk([]any{s.Before, s.After}, func(leaf any) { texts = append(texts, value.Text(leaf)) })
	}
	return search.Prepare(texts...)
}
