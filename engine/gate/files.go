package gate

// The store is a private folder:
//
//	ID.card      two lines of JSON: the head, then the whole card
//	ID.attend    share-locked by each process that will act on the answer
//	ID.progress  how far the approved task has got
//
// A card changes state under the home's approvals lock. Its file is replaced
// atomically, so reading needs no lock. The head is the card without its bulk:
// polling reads nothing more, and a settled card keeps nothing more, so that
// objects do not linger here.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"mcpdelta/engine/config"
)

const (
	formatVersion = 1
	cardExt       = ".card"
	attendExt     = ".attend"
	progressExt   = ".progress"
)

// validID keeps an id that came from outside from naming any other file.
var validID = regexp.MustCompile(`^[a-z0-9_]{1,64}$`).MatchString

type head struct {
	Version int `json:"version"`
	Card
}

// locked runs f while no other caller, in any process, changes the store.
func (s *Store) locked(f func() error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("keeping approvals: %w", err)
	}
	unlock, err := config.Lock(filepath.Dir(s.dir), "approvals")
	if err != nil {
		return err
	}
	defer unlock()
	return f()
}

// read returns a card's head, or the whole card, with its state as of now.
func (s *Store) read(id string, whole bool) (*Card, error) {
	if !validID(id) {
		return nil, ErrUnknown
	}
	path := filepath.Join(s.dir, id+cardExt)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrUnknown
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read

	var h head
	lines := json.NewDecoder(file)
	err = lines.Decode(&h)
	if h.Version > formatVersion {
		return nil, fmt.Errorf("%s was written by a newer mcpdelta (format %d): answer it with that version", path, h.Version)
	}
	if err == nil && whole && h.State.open() {
		err = lines.Decode(&h.Card)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, and can be deleted: %w", path, err)
	}
	if h.State.open() && !s.now().Before(h.Expires) {
		h.State = Expired
	}
	return &h.Card, nil
}

// write replaces a card's file. The caller holds the lock.
func (s *Store) write(card *Card) error {
	h := head{formatVersion, *card}
	h.Program, h.Objects, h.Calls, h.Tools, h.Stays, h.Notes = "", nil, nil, nil, nil, nil
	h.Direct = nil
	data, err := json.Marshal(h)
	if err == nil && card.State.open() {
		var body []byte
		body, err = json.Marshal(card)
		data = append(append(data, '\n'), body...)
	}
	if err == nil {
		err = config.WriteFile(filepath.Join(s.dir, card.ID+cardExt), append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("keeping the approval of %s: %w", card.ID, err)
	}
	s.announce()
	return nil
}

// ids lists every id that has a file.
func (s *Store) ids() ([]string, error) {
	files, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, file := range files {
		if ext := filepath.Ext(file.Name()); ext == cardExt || ext == attendExt {
			ids = append(ids, strings.TrimSuffix(file.Name(), ext))
		}
	}
	return slices.Compact(ids), err // the files come sorted
}

// sweep deletes the files of cards that expired long ago. What it cannot
// delete, the next sweep tries again. The caller holds the lock.
func (s *Store) sweep() {
	ids, _ := s.ids()
	for _, id := range ids {
		card, err := s.read(id, false)
		gone := errors.Is(err, ErrUnknown) || err == nil && s.now().After(card.Expires.Add(keepFor))
		if gone && !s.attended(id) {
			_ = os.Remove(filepath.Join(s.dir, id+cardExt))
			_ = os.Remove(filepath.Join(s.dir, id+attendExt))
			_ = os.Remove(s.progressPath(id))
		}
	}
}

// Attend says that this process will act on the card's answer, until leave is
// called or the process dies. A task attends from before it posts its card to
// its own end, so that whoever answers never makes the changes in its place.
func (s *Store) Attend(id string) (leave func(), err error) {
	if !validID(id) {
		return nil, ErrUnknown
	}
	lock := flock.New(filepath.Join(s.dir, id+attendExt))
	if err := s.locked(lock.RLock); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // closing the file frees it in any case
}

// Attended reports whether a live process attends the card. If none does,
// whoever approves it must apply its plan.
func (s *Store) Attended(id string) (attended bool, err error) {
	if !validID(id) {
		return false, ErrUnknown
	}
	err = s.locked(func() error {
		attended = s.attended(id)
		return nil
	})
	return attended, err
}

// LacksProgram reports whether a card is midway through a program that will not go on.
// If that cannot be told, it says so too.
func (s *Store) LacksProgram(card *Card) bool {
	if !card.Midway || card.Alone {
		return card.Alone
	}
	attended, _ := s.Attended(card.ID)
	return !attended
}

// attended probes by taking the lock for a moment, so the caller holds the
// store's lock: two probes at once would each take the other for a task.
func (s *Store) attended(id string) bool {
	probe := flock.New(filepath.Join(s.dir, id+attendExt))
	free, err := probe.TryLock()
	_ = probe.Unlock()
	return err == nil && !free
}
