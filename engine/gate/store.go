package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mcpdelta/engine/value"
)

// A State is where a card is in its life:
//
//	Pending ─> Approved ─> Taken
//	   └─────> Declined
//
// A card that is Pending or Approved can also become Withdrawn or Expired.
type State string

// The states of a card.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Declined  State = "declined"
	Taken     State = "taken"
	Withdrawn State = "withdrawn"
	Expired   State = "expired"
)

// open reports whether the card could still lead to a change.
func (s State) open() bool { return s == Pending || s == Approved }

// stands reports whether posting the same calls again leaves the card as it is.
func (s State) stands() bool { return s.open() || s == Declined }

const (
	// keepFor is how long after its expiry a card can still say what became of it.
	keepFor = time.Hour
	// pollEvery is how soon a wait notices an answer given in another process.
	pollEvery = 100 * time.Millisecond
)

var (
	// ErrUnknown means that the store has no card with that id.
	ErrUnknown = errors.New("nothing with that id is waiting for approval")
	// ErrChanged means that the card no longer shows the calls that the digest stands for.
	ErrChanged = errors.New("its calls have changed since they were shown")
)

// A StateError says that a card is not in the state that an answer or a Take needs.
type StateError struct {
	ID    string
	State State
}

func (e *StateError) Error() string {
	return e.ID + " " + map[State]string{
		Pending:   "is still waiting for approval",
		Approved:  "is already approved",
		Declined:  "was refused",
		Taken:     "was already approved, and that approval is used",
		Withdrawn: "was cancelled",
		Expired:   "has expired",
	}[e.State]
}

// A Store holds the cards of one home. It is safe for concurrent use, also by
// many processes.
type Store struct {
	dir string
	now func() time.Time

	mu      sync.Mutex
	changed chan struct{} // closed and replaced by each write through this Store
}

// Open returns the store of a home. It touches no file until it is used.
func Open(home string) *Store {
	return &Store{dir: filepath.Join(home, "approvals"), now: time.Now, changed: make(chan struct{})}
}

// Post puts a card up, and sets its Posted and State. Posting the same calls
// again keeps their expiry and any answer not used yet, so a task can be picked
// up by another process, and a refusal stands. Different calls ask anew.
func (s *Store) Post(card *Card) error {
	if !validID(card.ID) || card.Digest == "" || card.Expires.IsZero() {
		return fmt.Errorf("card %q needs a task id, a digest and an expiry", card.ID)
	}
	return s.locked(func() error {
		s.sweep()
		old, err := s.read(card.ID, false)
		if err != nil && !errors.Is(err, ErrUnknown) {
			return err
		}
		if err == nil && old.Digest == card.Digest && old.State.stands() {
			card.Posted, card.Expires, card.State = old.Posted, old.Expires, old.State
			if card.Alone == old.Alone {
				return nil
			}
			return s.write(card)
		}
		card.Posted, card.State = s.now(), Pending
		return s.write(card)
	})
}

// Get returns a card in any state, or ErrUnknown. One that can no longer lead
// to a change may have lost its program, objects and calls.
func (s *Store) Get(id string) (*Card, error) { return s.read(id, true) }

// Waiting returns the cards that await an answer, oldest first, without their
// programs, objects and calls. Cards that cannot be read are named in the
// error, and the others are still returned.
func (s *Store) Waiting() ([]*Card, error) {
	ids, err := s.ids()
	var cards []*Card
	for _, id := range ids {
		switch card, readErr := s.read(id, false); {
		case errors.Is(readErr, ErrUnknown): // swept meanwhile
		case readErr != nil:
			err = errors.Join(err, readErr)
		case card.State == Pending:
			cards = append(cards, card)
		}
	}
	slices.SortFunc(cards, func(a, b *Card) int { return cmp.Or(a.Posted.Compare(b.Posted), cmp.Compare(a.ID, b.ID)) })
	return cards, err
}

// Answer records a person's answer to the card that they saw, which digest
// names. The first answer stands. Its errors include ErrUnknown, ErrChanged and *StateError.
func (s *Store) Answer(id, digest string, yes bool) error {
	if yes {
		return s.move(id, digest, Pending, Approved)
	}
	return s.move(id, digest, Pending, Declined)
}

// Take uses up the approval of exactly the calls that digest stands for. Of all
// its callers in all processes, one succeeds. Its errors are Answer's.
func (s *Store) Take(id, digest string) error { return s.move(id, digest, Approved, Taken) }

func (s *Store) move(id, digest string, from, to State) error {
	return s.locked(func() error {
		card, err := s.read(id, to.open())
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", value.OneLine(id), err)
		case card.State != from:
			return &StateError{id, card.State}
		case card.Digest != digest:
			return fmt.Errorf("%s: %w", id, ErrChanged)
		}
		card.State = to
		return s.write(card)
	})
}

// Withdraw takes down a card whose task was cancelled or no longer needs it.
// It does nothing to one that is unknown or settled.
func (s *Store) Withdraw(id string) error {
	if _, err := s.read(id, false); errors.Is(err, ErrUnknown) {
		return nil // most tasks never had a card, and need no lock to learn it
	}
	return s.locked(func() error {
		card, err := s.read(id, false)
		if err != nil || !card.State.open() {
			return err
		}
		card.State = Withdrawn
		return s.write(card)
	})
}

// Wait attends a card until it is no longer Pending, and returns its state.
// An approval must still be taken before any change is made.
func (s *Store) Wait(ctx context.Context, id string) (State, error) {
	leave, err := s.Attend(id)
	if err != nil {
		return "", err
	}
	defer leave()
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		changed := s.nextChange()
		card, err := s.read(id, false)
		if err != nil {
			return "", err
		}
		if card.State != Pending {
			return card.State, nil
		}
		select {
		case <-ctx.Done():
			return Pending, context.Cause(ctx)
		case <-changed:
		case <-poll.C:
		}
	}
}

func (s *Store) nextChange() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

func (s *Store) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
}
