package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"time"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// format is the version of everything that this package stores.
const format = 2

const (
	// start is the type of the branch's first commit, which is not an entry.
	// It gives the first task a first parent.
	start = "start"
	// Foreign is the type shown for a commit on the branch that holds no entry.
	Foreign = "foreign"

	entryTrailer  = "\n\nEntry: "
	digestTrailer = "\nDigest: "
)

// A Line is the head of an entry, with its secrets hidden.
type Line struct {
	Number     int       `json:"number"`           // counted from 1
	Commit     string    `json:"commit,omitempty"` // on the main branch
	Time       time.Time `json:"time"`
	Type       string    `json:"type"`
	ID         string    `json:"id,omitempty"`
	Summary    string    `json:"summary"`
	App        string    `json:"app,omitempty"`
	Status     string    `json:"status,omitempty"`
	UndoOf     string    `json:"undoOf,omitempty"`
	Shortcut   string    `json:"shortcut,omitempty"`
	Automation string    `json:"automation,omitempty"`
	Rewound    []string  `json:"rewound,omitempty"`
	Pruned     time.Time `json:"pruned,omitzero"`
	Connectors []string  `json:"connectors,omitempty"`
	Objects    int       `json:"objects,omitempty"` // how many it holds
	Calls      int       `json:"calls,omitempty"`
	Stats      Stats     `json:"stats,omitzero"`
}

// String returns the line as the journal prints it.
func (l *Line) String() string { return l.Time.UTC().Format(time.DateTime) + "  " + l.subject() }

func (l *Line) subject() string {
	subject := fmt.Sprintf("%-7s %s", l.Type, strings.TrimSpace(l.ID+" "+l.Summary))
	if l.App != "" {
		subject += " · " + l.App
	}
	if l.Automation != "" {
		subject += " · automation " + l.Automation
	}
	if !l.Pruned.IsZero() {
		subject += " · pruned"
	}
	return value.OneLine(subject)
}

// A link is an entry as the message of its commit on the branch holds it.
type link struct {
	Format int `json:"format"`
	Line
	Previous string  `json:"previous,omitempty"` // the digest of the link before
	Changes  string  `json:"changes,omitempty"`  // a task's own commit, and this one's second parent
	Untagged bool    `json:"untagged,omitempty"` // its id already tags an apply entry
	Intent   string  `json:"intent,omitempty"`   // the name of the intent that it ended
	Lost     *anchor `json:"lost,omitempty"`     // the anchor, if it was not on the branch when this was written
	Body     *Entry  `json:"body,omitempty"`     // the whole of an entry that is not a task, if Line is not

	hash   gitstore.Hash
	commit *gitstore.Commit
	digest string // as the message states it
}

// message returns the link's commit message, and sets its digest.
func (l *link) message(tree gitstore.Hash) (string, error) {
	record, err := marshal(l)
	text := l.subject() + entryTrailer + value.Printable(string(record))
	l.digest = digestOf(tree, text)
	return text + digestTrailer + l.digest + "\n", err
}

// digestOf covers the entry, the previous digest, and by their hashes the files
// and the snapshots. Unlike a commit's hash, git does not compute it anew when
// it rewrites a branch.
func digestOf(tree gitstore.Hash, text string) string {
	sum := sha256.Sum256([]byte(tree.String() + "\n" + text))
	return hex.EncodeToString(sum[:])
}

// intact reports whether the commit still matches the digest that it states.
func (l *link) intact() bool {
	return l.commit.Message == l.text()+digestTrailer+digestOf(l.commit.Tree, l.text())+"\n"
}

// text returns the part of the commit's message that the digest covers.
func (l *link) text() string {
	text, _, _ := strings.Cut(l.commit.Message, digestTrailer)
	return text
}

func readLink(r *gitstore.Reader, h gitstore.Hash) (*link, error) {
	commit, err := r.Commit(h)
	if err != nil {
		return nil, err
	}
	_, trailers, _ := strings.Cut(commit.Message, entryTrailer)
	record, digest, _ := strings.Cut(trailers, digestTrailer)
	l := &link{digest: strings.TrimSpace(digest)}
	err = json.Unmarshal([]byte(record), l)
	if l.Format > format {
		return nil, ErrNewer
	}
	if err != nil || l.Format < 1 {
		subject, _, _ := strings.Cut(commit.Message, "\n")
		l = &link{Line: Line{Type: Foreign, Time: commit.Authored.UTC(), Summary: "a commit that mcpdelta did not write: " + subject}}
	}
	l.hash, l.commit, l.Commit = h, commit, h.String()
	return l, nil
}

// chain yields the links from one back to the start. An error ends it.
func chain(r *gitstore.Reader, from gitstore.Hash) iter.Seq2[*link, error] {
	return func(yield func(*link, error) bool) {
		for h := from; !h.IsZero(); {
			l, err := readLink(r, h)
			if !yield(l, err) || err != nil || len(l.commit.Parents) == 0 {
				return
			}
			h = l.commit.Parents[0]
		}
	}
}

// branch is chain from the newest link.
func branch(r *gitstore.Reader) iter.Seq2[*link, error] {
	newest, err := head(r)
	if err != nil {
		return func(yield func(*link, error) bool) { yield(nil, err) }
	}
	return chain(r, newest)
}

// marshal is json.Marshal without the escapes for HTML, which only make git's output harder to read.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
