package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// maxLive is how many changes a live program may make.
const maxLive = 200

// A liveRun is what a live program has been allowed, and what it has done at once.
type liveRun struct {
	turn     sync.Mutex // one call at a time
	approved bool       // guarded by the session's state, like covers and changes
	covers   int        // how many untrusted shortcuts the approval was given for
	changes  int        // its calls, and its changes to objects
	stretch             // the calls that are not recorded yet
	closed   []stretch
}

// A halt is an Answer that ends a task from inside its program.
type halt struct{ answer *Answer }

func (h *halt) Error() string { return h.answer.Report }

// approveLive takes a live program through the gate before it acts on a
// connector, which may be "". It asks once, for all the connectors that the program names.
func (s *session) approveLive(ctx context.Context, name string) error {
	var needs []gate.Need
	for _, conn := range s.pool.All() {
		named := strings.Contains(s.req.Code, catalog.CodeName(conn.Name())+".") && conn.Settings().Mode != config.ReadOnly
		if conn.Name() != name && named {
			needs = append(needs, gate.Need{Connector: conn.Name(), Mode: conn.Settings().Mode, Final: true, Why: "runs a live program"})
		}
	}
	if name != "" {
		need := s.need(name)
		need.Final, need.Why = true, "runs a live program"
		needs = append(needs, need)
	} else {
		needs = append(needs, gate.Need{Mode: config.Auto})
	}
	who := s.actor()
	decision := gate.Decide(needs, who)
	switch decision.Kind {
	case gate.Allow:
		return nil
	case gate.Refuse:
		return &halt{s.refuse(journal.NewID(), nil, decision.Reason)}
	}
	shown := s.req.Code
	if !value.Empty(s.req.Args) {
		shown += "\n// args: " + value.Literal(s.secrets.Mask(s.req.Args))
	}
	digest := sha256.Sum256([]byte(s.req.Code + "\x00" + string(value.Marshal(s.req.Args))))
	card := &gate.Card{
		ID: s.task.id, Digest: hex.EncodeToString(digest[:16]), App: s.app(), Summary: "a live program", Reason: decision.Reason,
		Live: true, Program: s.secrets.MaskText(shown + s.recipeSources()), Expires: time.Now().Add(planLife),
	}
	if s.live.intent != nil || s.live.closed != nil || s.live.approved {
		card.ID = journal.NewID()
	}
	leave, err := s.approvals.Attend(card.ID)
	if err != nil {
		return err
	}
	defer leave()
	if answer := s.awaitApproval(ctx, card, nil); answer != nil {
		return &halt{answer}
	}
	if err := s.approvals.Take(card.ID, card.Digest); err != nil {
		return &halt{s.failed(err)}
	}
	s.state.Lock()
	defer s.state.Unlock()
	s.live.approved, s.live.covers = true, len(who.Untrusted)
	return nil
}

// countLive fails if that many more changes take a live program past its limit.
func (s *session) countLive(changes int) error {
	s.state.Lock()
	defer s.state.Unlock()
	if s.live.changes += changes; s.live.changes > maxLive {
		return fmt.Errorf("past the limit of %d changes in a live program; split it into several", maxLive)
	}
	return nil
}
