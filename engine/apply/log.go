package apply

import (
	"encoding/json"
	"time"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// Options are what a run reports to.
type Options struct {
	// Log appends a record to the task's intent. A durable one is on disk when it returns.
	Log func(record []byte, durable bool) error
	// Hold keeps, durably and outside the log, what was read past a connector for the call that is about to be sent.
	// It appends, and may run beside Log.
	Hold func(data []byte) error
	// Learn is shown what was read past a connector, before it is logged, to find the secrets in it. It may be nil.
	Learn    func(v any)
	Progress func(done, total int) // may be nil
	// PuttingBack is told of a rollback: when it begins, with no total yet, and after each of its calls. It may be nil.
	PuttingBack func(done, total int)
	// Services is logged with the plan, for a recovery to know the connectors by.
	Services map[string]string
	// Keep leaves what was made as it is after a failure, as live calls are.
	Keep bool
	// Began is when the task began, if that is not now.
	Began time.Time
	// Late marks a recovery so long after the crash that anyone may have created a look-alike since.
	Late bool
}

// A logRecord is one record of the log: a plan that begins, an object that was read again,
// a call about to be sent, its answer, or what a run that is kept has left.
type logRecord struct {
	Plan     *plan.Plan        `json:"plan,omitempty"`
	Services map[string]string `json:"services,omitempty"`
	Reread   *reread           `json:"reread,omitempty"`
	Call     int               `json:"call"`
	Watch    *watch            `json:"watch,omitempty"`
	Answer   *Sent             `json:"answer,omitempty"`
	Kept     *Kept             `json:"kept,omitempty"`
}

// A reread is an object as it was just before its first write.
type reread struct {
	Change int            `json:"change"`
	State  resource.State `json:"state"`
}

func (o Options) log(record logRecord, durable bool) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return o.Log(data, durable)
}

// held is one line of what Options.Hold is given: the private watch of a call.
type held struct {
	Plan  value.Pending `json:"plan"`
	Call  int           `json:"call"`
	Watch *watch        `json:"watch"`
}

func (r *run) hold(i int, w *watch) error {
	data, err := json.Marshal(held{r.Pending, i, w})
	if err != nil {
		return err
	}
	return r.opts.Hold(append([]byte("\n"), data...)) // the line before may be cut
}
