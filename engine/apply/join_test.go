package apply

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSeveralTasksThenARewind(t *testing.T) {
	for name, s := range subjects {
		t.Run(name, func(t *testing.T) {
			if s.kind == "testlab" && os.Getenv("CI") == "" {
				t.Skip("it is slow, and runs in CI")
			}
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				w := newWorld(s.kind, s.opts)
				e := &editor{T: t}
				var tasks []Later
				for i := range rapid.IntRange(2, 4).Draw(t, "tasks") {
					edits, _ := e.edits(w.collection(s.collection), s.scope, w.all(s.collection, s.scope))
					out := w.apply(t, w.intent(edits...))
					task := Later{ID: fmt.Sprint("task ", i), Records: out.Records, Own: true}
					if !e.chance(3) {
						tasks = append(tasks, task)
						continue
					}
					task.Own = false // it cancels out with its undo, but for what that leaves, and the keys that it changes
					tasks = append(tasks, task, Later{Records: w.undo(t, out).Records})
				}
				applied := s.contents(w, lasting)

				rewound := w.run(t, must(PrepareUndo(context.Background(), w.sources, Done{Later: tasks}, true)))
				if rewound.Stopped != nil {
					t.Fatalf("the rewind stopped: %v\n%s", rewound.Stopped, strings.Join(w.writes, "\n"))
				}
				if got, want := s.contents(w, lasting), s.contents(newWorld(s.kind, s.opts), lasting); got != want {
					t.Fatalf("the service holds\n%s\nwant\n%s\nwrites:\n%s", got, want, strings.Join(w.writes, "\n"))
				}
				if w.undo(t, rewound); s.contents(w, lasting) != applied {
					t.Fatalf("undoing the rewind gives\n%s\nwant\n%s", s.contents(w, lasting), applied)
				}
			})
		})
	}
}
