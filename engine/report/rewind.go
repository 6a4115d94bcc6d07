package report

import (
	"cmp"
	"fmt"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/txn"
)

// firstUndone returns the task that an undo is of, or the oldest that a rewind is of.
func firstUndone(task *journal.Entry) string {
	if task.ID != "" || task.Rewound == nil {
		return task.ID
	}
	return task.Rewound[len(task.Rewound)-1]
}

// undoneName names what an undo or a rewind is of.
func undoneName(task *journal.Entry) string {
	return cmp.Or(task.ID, fmt.Sprintf("%d task(s) since %s", len(task.Rewound), firstUndone(task)))
}

// Undoing implements txn.Wording. The card of a rewind also lists its tasks, and all that it leaves.
func (w Writer) Undoing(card *gate.Card, task *journal.Entry) {
	card.Summary = "undo of " + undoneName(task)
	if task.ID != "" {
		return
	}
	card.Notes = append([]string{"Takes back, newest first: " + few(task.Rewound)}, card.Notes...)
	card.Stays = append(card.Stays, task.Notes...)
	for _, call := range txn.Staying(task) {
		card.Stays = append(card.Stays, w.clip(w.Call(call.Connector, call.Tool, call.Args), 200)+": "+w.Secrets.MaskText(w.Stays(call.Undo)))
	}
}
