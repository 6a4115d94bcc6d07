package program

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/dop251/goja"
)

// lateAfter is how long a program that has ended still waits for a timer. A
// later one is most often the loser of a Promise.race.
const lateAfter = 2 * time.Second

type timer struct {
	id       int64
	due      time.Time
	delay    time.Duration
	repeats  bool
	callback goja.Callable
	args     []goja.Value
	at       place
}

type timers struct {
	queue  []*timer // soonest first
	lastID int64
}

func (ts *timers) schedule(t *timer) {
	t.due = time.Now().Add(t.delay)
	i := sort.Search(len(ts.queue), func(i int) bool { return ts.queue[i].due.After(t.due) })
	ts.queue = slices.Insert(ts.queue, i, t)
}

// setTimer returns setTimeout or setInterval.
func (r *run) setTimer(repeats bool) goja.Value {
	return r.native(func(in goja.FunctionCall) goja.Value {
		callback, ok := goja.AssertFunction(in.Argument(0))
		if !ok {
			r.throw("a timer takes a function first", "to wait: await new Promise((done) => setTimeout(done, 500))")
		}
		r.timers.lastID++
		t := &timer{id: r.timers.lastID, repeats: repeats, callback: callback, at: r.here()}
		if ms := in.Argument(1).ToFloat(); ms > 0 {
			t.delay = time.Duration(min(ms, math.MaxInt32) * float64(time.Millisecond))
		}
		if len(in.Arguments) > 2 {
			t.args = slices.Clone(in.Arguments[2:])
		}
		r.timers.schedule(t)
		return r.rt.ToValue(t.id)
	})
}

func (r *run) clearTimer() goja.Value {
	return r.native(func(in goja.FunctionCall) goja.Value {
		id := in.Argument(0).ToInteger()
		r.timers.queue = slices.DeleteFunc(r.timers.queue, func(t *timer) bool { return t.id == id })
		return goja.Undefined()
	})
}

func (r *run) fireTimer() error {
	t := r.timers.queue[0]
	r.timers.queue = r.timers.queue[1:]
	if t.repeats {
		r.timers.schedule(t)
	}
	_, err := t.callback(goja.Undefined(), t.args...)
	return err
}

// dropLateTimers lets a program that has returned end, and says which timers it leaves.
func (r *run) dropLateTimers() {
	r.timers.queue = slices.DeleteFunc(r.timers.queue, func(t *timer) bool {
		late := t.repeats || time.Until(t.due) > lateAfter
		if late {
			r.log(fmt.Sprintf("(the timer set on line %d was still waiting when the program ended, and was dropped)", t.at.line))
		}
		return late
	})
}
