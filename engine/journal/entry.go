package journal

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"mcpdelta/engine/gist"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// The types of entry.
const (
	Read    = "read"    // a program that changed nothing
	Apply   = "apply"   // a task or an undo that made calls
	Refuse  = "refuse"  // a change that was not made
	Switch  = "switch"  // connectors moved from or back to an AI app
	Keep    = "keep"    // a shortcut kept, renamed or removed
	Update  = "update"  // a connector's tools changed
	Recover = "recover" // the end of a task whose process died
	Prune   = "prune"   // tasks were forgotten
)

// The statuses of an apply entry.
const (
	Done    = "done"
	Failed  = "failed"  // stopped half way; Objects holds only what stays
	Partial = "partial" // an undo that could not put everything back
)

// The outcomes of a call.
const (
	CallMade    = "made"
	CallFailed  = "failed"
	CallUnknown = "unknown" // it may have been made
)

// An Entry is one line of the journal, with all that is kept about it.
//
// An apply, refuse or recover entry that has an ID is a task: it may hold
// Objects, and its ID is a git tag. Of several entries with one ID, the tag
// names the apply entry, or else the last.
type Entry struct {
	Type    string    `json:"type"`
	ID      string    `json:"id,omitempty"`
	Time    time.Time `json:"time"`              // now, if left zero
	Summary string    `json:"summary,omitempty"` // "3 change(s)": without the id or the app
	App     string    `json:"app,omitempty"`

	Status   string `json:"status,omitempty"`
	UndoOf   string `json:"undoOf,omitempty"`
	Shortcut string `json:"shortcut,omitempty"`
	// Automation names the automation that this is a run of.
	Automation string `json:"automation,omitempty"`
	// Rewound holds the tasks that a rewind took back, newest first.
	Rewound []string `json:"rewound,omitempty"`
	// Pruned is when the task was forgotten. Nothing but its Line is left then.
	Pruned time.Time `json:"pruned,omitzero"`
	// Connectors names those that the entry concerns. The journal adds the
	// ones in Calls, Objects and Services.
	Connectors []string `json:"connectors,omitempty"`
	// Services holds, by connector, the fingerprint of the service it pointed at.
	Services map[string]string `json:"services,omitempty"`
	Stats    Stats             `json:"stats,omitzero"`
	// Confirmed says that a read showed every changed object as it was written.
	Confirmed bool `json:"confirmed,omitempty"`

	Program string     `json:"program,omitempty"`
	Args    value.Box  `json:"args,omitzero"`
	Calls   []Call     `json:"calls,omitempty"`
	Objects []Snapshot `json:"objects,omitempty"`
	// Discarded holds, as Before, each object that a rollback deleted or a recovery overwrote.
	Discarded []Snapshot `json:"discarded,omitempty"`
	// Types holds the shapes of Objects, so that an undo does not depend on later inference.
	Types []resource.Stored `json:"types,omitempty"`
	// Notes holds its warnings, apart from what Calls say of themselves.
	Notes []string `json:"notes,omitempty"`
	// Gist is kept with a task, with its secrets hidden for good. It is read back only by Journal.Gist.
	Gist *gist.Gist `json:"-"`
	// Detail is the engine's own. It is masked and restored like the rest.
	Detail json.RawMessage `json:"detail,omitempty"`

	// Unrestored is set on an entry that was read with its secrets, if some are
	// no longer in the private store. Each of those reads value.Hidden.
	Unrestored bool `json:"-"`
}

// A Call is a write that was made through a connector or, if it is Local, on its behalf.
type Call struct {
	Connector string                 `json:"connector"`
	Tool      string                 `json:"tool"`
	Args      *value.Object          `json:"args,omitempty"`
	Outcome   string                 `json:"outcome,omitempty"`
	Undo      resource.Reversibility `json:"undo"`
	Stays     string                 `json:"stays,omitempty"` // Undo in words, for whoever reads the history, or ""
	AsIs      bool                   `json:"asIs,omitempty"`  // the program called the tool itself
	Local     bool                   `json:"local,omitempty"`
	Error     string                 `json:"error,omitempty"`
}

// A Snapshot is one object as a task found it and left it.
type Snapshot struct {
	Connector  string        `json:"connector"`
	Collection string        `json:"collection"`
	ID         *value.Object `json:"id,omitempty"` // scope and key parts, in order
	Family     string        `json:"family,omitempty"`
	// Body names the field whose text is kept in a file of its own, for git to show its lines.
	Body string `json:"body,omitempty"`
	// Before and After make the git diff. Nil means that the object did not exist.
	Before *value.Object `json:"before,omitempty"`
	After  *value.Object `json:"after,omitempty"`
	// Meta is the engine's own, and is kept out of the diff.
	Meta *value.Object `json:"meta,omitempty"`
}

// Stats is what an entry adds to gain. Each thing is counted in one entry only.
type Stats struct {
	Programs    int `json:"programs,omitempty"`    // programs that an AI ran
	Errors      int `json:"errors,omitempty"`      // those of them that stopped on an error
	Shortcuts   int `json:"shortcuts,omitempty"`   // shortcuts run without an AI
	Calls       int `json:"calls,omitempty"`       // every call to a server, reads and writes
	AnswerBytes int `json:"answerBytes,omitempty"` // the size of their answers

	// DirectBytes is the size of the arguments and answers of the calls that an
	// AI would have made itself: the program's reads, and the writes. Reading
	// again and reading back are left out.
	DirectBytes int `json:"directBytes,omitempty"`
	// ExchangeBytes is what the AI wrote and read instead: code, arguments and answer.
	ExchangeBytes int `json:"exchangeBytes,omitempty"`

	// ToolBytes is the size of the connectors' own tool lists, and OwnToolBytes
	// that of what the AI app loaded instead. Only a conversation's first entry has them.
	ToolBytes    int `json:"toolBytes,omitempty"`
	OwnToolBytes int `json:"ownToolBytes,omitempty"`
}

// Add adds other to s.
func (s *Stats) Add(other Stats) {
	s.Programs += other.Programs
	s.Errors += other.Errors
	s.Shortcuts += other.Shortcuts
	s.Calls += other.Calls
	s.AnswerBytes += other.AnswerBytes
	s.DirectBytes += other.DirectBytes
	s.ExchangeBytes += other.ExchangeBytes
	s.ToolBytes += other.ToolBytes
	s.OwnToolBytes += other.OwnToolBytes
}

// NewID returns a task id. Among a million tasks, a new one repeats an old one
// once in 280 million times, and Begin then refuses it.
func NewID() string { return "d_" + randomHex(6) }

var idForm = regexp.MustCompile(`^d_[0-9a-f]{6,64}$`)

// IsID reports whether text has the form of a task id.
func IsID(text string) bool { return idForm.MatchString(text) }

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // never fails
	return hex.EncodeToString(random)
}

func (e *Entry) isTask() bool {
	return e.ID != "" && slices.Contains([]string{Apply, Refuse, Recover}, e.Type)
}
