package gate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpdelta/engine/value"
)

const lifetime = 20 * time.Minute

func sample(id, digest string) *Card {
	return &Card{
		ID: id, Digest: digest, App: "cursor", Summary: "1 change(s)", Reason: "tickets asks before every change",
		Objects: []Object{{
			Connector: "tickets", Collection: "ticket", Name: "T-1",
			Before: value.Of("status", "open", "big", value.Number("9007199254740993")), Diff: []string{"- status=open"},
		}},
		Calls:   []string{`tickets.delete_ticket { id: "T-1" }`},
		Stays:   []string{"its comments"},
		Expires: time.Now().Add(lifetime),
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantState(t *testing.T, err error, want State) {
	t.Helper()
	if got, ok := errors.AsType[*StateError](err); !ok || got.State != want {
		t.Fatalf("got %v, want an error that says %s", err, want)
	}
}

func TestApprovalCoversTheCallsShownOnce(t *testing.T) {
	home := t.TempDir()
	s := Open(home)
	must(t, s.Post(sample("d_1", "one")))
	wantState(t, s.Take("d_1", "one"), Pending)
	if err := s.Answer("d_1", "two", true); !errors.Is(err, ErrChanged) {
		t.Fatalf("answering calls that were not shown: %v", err)
	}
	must(t, s.Answer("d_1", "one", true))
	if err := s.Take("d_1", "two"); !errors.Is(err, ErrChanged) {
		t.Fatalf("taking calls that were not approved: %v", err)
	}

	var taken atomic.Int32
	var takers sync.WaitGroup
	for range 8 {
		takers.Go(func() {
			if Open(home).Take("d_1", "one") == nil {
				taken.Add(1)
			}
		})
	}
	takers.Wait()
	if taken.Load() != 1 {
		t.Fatalf("the approval was taken %d times", taken.Load())
	}
	must(t, s.Post(sample("d_1", "one")))
	wantState(t, s.Take("d_1", "one"), Pending)
}

func TestPostingAgain(t *testing.T) {
	for _, tt := range []struct {
		yes    bool
		digest string
		want   State
	}{{true, "one", Approved}, {false, "one", Declined}, {true, "two", Pending}, {false, "two", Pending}} {
		s := Open(t.TempDir())
		must(t, s.Post(sample("d_1", "one")))
		must(t, s.Answer("d_1", "one", tt.yes))
		again := sample("d_1", tt.digest)
		must(t, s.Post(again))
		stored, err := s.Get("d_1")
		must(t, err)
		if again.State != tt.want || stored.State != tt.want {
			t.Errorf("%+v: Post says %s, Get says %s", tt, again.State, stored.State)
		}
	}
}

func TestCardComesBackExactAndPrivate(t *testing.T) {
	s := Open(t.TempDir())
	must(t, s.Post(sample("d_1", "one")))
	card, err := s.Get("d_1")
	must(t, err)
	if o := card.Objects[0]; o.Before.String() != `{"status":"open","big":9007199254740993}` || o.After != nil {
		t.Errorf("got %s and %s", o.Before, o.After)
	}
	path := filepath.Join(s.dir, "d_1.card")
	info, err := os.Stat(path)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the card's mode is %v", info.Mode())
	}
	must(t, s.Answer("d_1", "one", false))
	wantState(t, s.Answer("d_1", "one", true), Declined)
	data, err := os.ReadFile(path)
	must(t, err)
	if strings.Contains(string(data), "T-1") {
		t.Errorf("a settled card still holds its objects: %s", data)
	}
}

func TestWait(t *testing.T) {
	for want, settle := range map[State]func(*Store) error{
		Approved:  func(s *Store) error { return s.Answer("d_1", "one", true) },
		Declined:  func(s *Store) error { return s.Answer("d_1", "one", false) },
		Withdrawn: func(s *Store) error { return s.Withdraw("d_1") },
	} {
		home := t.TempDir()
		s, other := Open(home), Open(home)
		must(t, s.Post(sample("d_1", "one")))
		result := make(chan State)
		go func() {
			state, _ := s.Wait(t.Context(), "d_1")
			result <- state
		}()
		for attended := false; !attended; time.Sleep(time.Millisecond) {
			var err error
			attended, err = other.Attended("d_1")
			must(t, err)
		}
		must(t, settle(other))
		if got := <-result; got != want {
			t.Errorf("got %q, want %s", got, want)
		}
		if attended, _ := other.Attended("d_1"); attended {
			t.Error("still attended after the wait")
		}
	}
}

func TestGivingUpLeavesTheCardWaiting(t *testing.T) {
	s := Open(t.TempDir())
	must(t, s.Post(sample("d_1", "one")))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Wait(ctx, "d_1"); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if cards, err := s.Waiting(); err != nil || len(cards) != 1 {
		t.Fatalf("got %v, %v", cards, err)
	}
}

func TestExpiryAndCleanUp(t *testing.T) {
	s, now := Open(t.TempDir()), time.Now()
	s.now = func() time.Time { return now }
	must(t, s.Post(sample("d_1", "one")))
	must(t, s.Post(sample("d_2", "one")))
	must(t, s.Answer("d_2", "one", true))

	now = now.Add(2 * lifetime)
	wantState(t, s.Answer("d_1", "one", true), Expired)
	wantState(t, s.Take("d_2", "one"), Expired)
	if state, err := s.Wait(t.Context(), "d_1"); state != Expired {
		t.Fatalf("got %s, %v", state, err)
	}
	if cards, err := s.Waiting(); err != nil || len(cards) != 0 {
		t.Fatalf("got %v, %v", cards, err)
	}

	now = now.Add(keepFor + time.Second)
	must(t, s.Post(sample("d_3", "one")))
	if ids, err := s.ids(); err != nil || strings.Join(ids, " ") != "d_3" {
		t.Fatalf("left %v, %v", ids, err)
	}
}

func TestBadFilesAndIDs(t *testing.T) {
	home := t.TempDir()
	s := Open(home)
	must(t, s.Post(sample("d_1", "one")))
	must(t, os.WriteFile(filepath.Join(s.dir, "d_2.card"), []byte(`{"version":2,"state":7}`), 0o600))
	must(t, os.WriteFile(filepath.Join(s.dir, "d_3.card"), []byte(`{"vers`), 0o600))
	cards, err := s.Waiting()
	if len(cards) != 1 || err == nil || !strings.Contains(err.Error(), "newer mcpdelta") || !strings.Contains(err.Error(), "d_3.card is damaged") {
		t.Errorf("got %v, %v", cards, err)
	}
	for _, id := range []string{"", "../approvals/d_1", "d_9"} {
		if _, err := s.Get(id); !errors.Is(err, ErrUnknown) {
			t.Errorf("Get(%q): %v", id, err)
		}
	}
	if s.Post(sample("../d_1", "one")) == nil || s.Post(sample("d_4", "")) == nil {
		t.Error("a card with a bad id or no digest was posted")
	}
}
