package web

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/search"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// editedHome returns an engine whose history holds edits of one file of that size.
func editedHome(t testing.TB, edits, size int) *engine.Engine {
	e, err := engine.Open(engine.Options{Home: t.TempDir()})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, e.Close()) })
	for i := range edits {
		testkit.Must(t, e.Journal.Append(edit(i, size), nil))
	}
	return e
}

func edit(i, size int) *journal.Entry {
	state := func(version int) *value.Object {
		return value.Of("type", "file", "content", fmt.Sprintf("version %d\n", version)+strings.Repeat("a line of the file\n", size/19))
	}
	entry := &journal.Entry{
		Type: journal.Apply, ID: journal.NewID(), Status: journal.Done,
		Calls: []journal.Call{{Connector: "fs", Tool: "write_file", Args: state(i + 1)}},
		Objects: []journal.Snapshot{{
			Connector: "fs", Collection: "local_file", Family: "file", Body: "content", ID: value.Of("path", "/notes.txt"), Before: state(i), After: state(i + 1),
		}},
	}
	entry.Gist = txn.GistOf(entry)
	return entry
}

// found follows a search to its end as the page does, and returns the numbers of its entries.
func found(t testing.TB, s *site, typed string) (numbers []int) {
	for from := ""; ; {
		page, err := s.list(search.Parse(typed), from, 0, false)
		testkit.Must(t, err)
		for _, r := range page.Entries {
			numbers = append(numbers, r.Number)
		}
		if from = page.Next; from == "" {
			return numbers
		}
	}
}

func TestListFollowsTheHistory(t *testing.T) {
	e := editedHome(t, linesAtOnce+5, 0)
	s := newSite(e)
	if got := fmt.Sprint(found(t, s, "version 2")); got != "[3 2]" {
		t.Errorf("got %s", got)
	}
	older := edit(1, 0)
	older.Gist = nil // as a released version recorded it
	testkit.Must(t, e.Journal.Append(older, nil))
	all := found(t, s, `"changed the content of file notes.txt"`)
	if len(all) != linesAtOnce+6 || all[0] != len(all) || all[len(all)-1] != 1 {
		t.Errorf("got %v", all)
	}
}

// compare reports how many times as long a first page takes in the second home as in the first.
func compare(b *testing.B, typed string, warm bool, homes ...*engine.Engine) {
	var took [2]time.Duration
	sites := []*site{newSite(homes[0]), newSite(homes[1])}
	if warm {
		found(b, sites[0], typed)
		found(b, sites[1], typed)
	}
	for b.Loop() {
		for i, e := range homes {
			if !warm {
				sites[i] = newSite(e)
			}
			began := time.Now()
			_, err := sites[i].list(search.Parse(typed), "", 0, false)
			took[i] += time.Since(began)
			testkit.Must(b, err)
		}
	}
	b.ReportMetric(took[0].Seconds()*1000/float64(b.N), "ms-small")
	b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "large/small")
}

func BenchmarkFirstLoad(b *testing.B) {
	compare(b, "", false, editedHome(b, 26, 100), editedHome(b, 26, 1<<20))
}

func BenchmarkSearch(b *testing.B) {
	small, large := editedHome(b, 500, 100), editedHome(b, 5000, 100)
	for _, typed := range []string{"changed", "version 400", "zebra"} {
		b.Run(typed+"/first", func(b *testing.B) { compare(b, typed, false, small, large) })
		b.Run(typed+"/again", func(b *testing.B) { compare(b, typed, true, small, large) })
	}
}
