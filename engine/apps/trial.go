package apps

import (
	"context"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/value"
)

// checksAtOnce bounds the servers being started: many are a package manager's download.
const checksAtOnce = 6

// A trial is one server to start, and the entries that name it.
type trial struct {
	server  config.Server
	entries []*entry
}

// trialsOf returns each distinct server once, with the variables that it would get as a connector.
func trialsOf(entries []*entry, ts targets, cfg *config.Config) (trials []*trial) {
	byIdentity := map[string]*trial{}
	var servers []*config.Server
	for _, e := range entries {
		if e.Action != Moves || e.Disabled {
			continue
		}
		id := identity(e.launch)
		if byIdentity[id] == nil {
			t := &trial{server: e.trialServer(ts)}
			byIdentity[id] = t
			trials = append(trials, t)
			servers = append(servers, &t.server)
		}
		byIdentity[id].entries = append(byIdentity[id].entries, e)
	}
	cfg.KeepApart(servers...)
	return trials
}

// check starts each server once. One that does not answer stays in its apps.
func (m *Machine) check(ctx context.Context, trials []*trial, progress func(done, total int, what string)) error {
	var group errgroup.Group
	var mu sync.Mutex
	done := 0
	group.SetLimit(checksAtOnce)
	for _, t := range trials {
		group.Go(func() error {
			listing, err := connector.Probe(ctx, m.Home, t.server)
			mu.Lock()
			defer mu.Unlock()
			for _, e := range t.entries {
				e.checked(t.server.Name, listing, err)
			}
			done++
			if progress != nil {
				progress(done, len(trials), "servers checked")
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// trialServer returns the entry as a connector to start once. A variable that only
// the app may have a value for reads as empty.
func (e *entry) trialServer(ts targets) config.Server {
	launch := value.Map(e.launch, func(leaf any) any {
		for _, name := range e.unset {
			if text, ok := leaf.(string); ok {
				leaf = strings.ReplaceAll(text, "${"+name+"}", "${"+name+":-}")
			}
		}
		return leaf
	}).(*value.Object)
	name := e.Name
	if t := ts.same(e); t != nil {
		name = t.Name // a sign-in belongs to the connector's name
	}
	server := config.ParseServer(name, launch)
	server.StartTimeout = e.startTimeout
	return server
}

func (e *entry) checked(triedAs string, listing *connector.Listing, err error) {
	if len(e.unset) > 0 {
		e.note("checked without " + strings.Join(e.unset, ", ") + ", which this shell does not set")
	}
	switch {
	case errors.Is(err, connector.ErrSignIn):
		e.stay("it needs a sign-in, which the app keeps to itself → mcpdelta add " + e.Name + " --url URL, then mcpdelta login " + e.Name + ", then switch again")
	case err != nil:
		e.stay(strings.ReplaceAll(aboutIt(triedAs, err), " in config.json", "")) // the entry is not there yet
	default:
		e.Tools = &listing.Count
		e.tools = listing.Names
	}
}

// aboutIt words a connector's error for a line that has named it already.
func aboutIt(name string, err error) string {
	if rest, ok := strings.CutPrefix(err.Error(), name+" "); ok {
		return "it " + rest
	}
	return strings.TrimPrefix(err.Error(), name+": ")
}
