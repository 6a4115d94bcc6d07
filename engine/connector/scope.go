package connector

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpdelta/engine/value"
)

// A server may refuse one call because the sign-in covers too little. Only a
// person can widen it, so the scopes are kept for the next login to ask for.

// scopesWanted reports whether a response is such a refusal, and the scopes that it names.
func scopesWanted(header http.Header) (scopes []string, tooNarrow bool) {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // then it is an ordinary refusal
	for _, c := range challenges {
		if c.Params["error"] == "insufficient_scope" {
			return strings.Fields(c.Params["scope"]), true
		}
	}
	return nil, false
}

// askWider notes the scopes that a call needs, and words the way out. helps is
// false where signing in again would change nothing.
func (r remote) askWider(ctx context.Context, scopes []string) (advice string, helps bool) {
	conn := r.session.conn
	named := "the permission " + value.Clip(value.OneLine(strings.Join(scopes, " ")), 300)
	login := "run mcpdelta login " + conn.name
	g := r.tokens.want(ctx, scopes)
	switch configured := conn.configuredScopes(); {
	case len(scopes) == 0:
		return `it needs a wider permission, and does not say which → write it as "scopes" in its entry, then ` + login, false
	case g == nil:
		return "it needs " + named + " → give it a token that has it, or " + login, true
	case configured != nil && !containsAll(configured, scopes):
		return "it needs " + named + ` → add that to "scopes" in its entry, then ` + login, true
	case containsAll(g.Scopes, scopes):
		return "the last sign-in asked for " + named + ", and it is still refused → have it granted to your account there", false
	}
	return "it needs " + named + " → " + login + ", which now asks for it", true
}

// want adds scopes to what the next login asks for. It returns the sign-in, or nil if there is none.
func (t *tokens) want(ctx context.Context, scopes []string) *grant {
	unlock, err := t.lock(ctx)
	if err != nil {
		return nil
	}
	defer unlock()
	g, _ := t.load() // one that cannot be read is replaced by the next login
	if g != nil && !containsAll(g.Wanted, scopes) {
		g.Wanted = joinScopes(g.Wanted, scopes)
		_ = t.save(g) // then the next login asks for too little, and the call says so again
	}
	return g
}

// configuredScopes returns the entry's scopes, which no login goes beyond, or nil.
func (c *Conn) configuredScopes() []string {
	if c.launch.OAuth.Scopes == nil {
		return nil
	}
	return strings.Fields(strings.Join(c.launch.OAuth.Scopes, " "))
}

// loginScopes returns what a login asks for, given what the server suggests.
func (c *Conn) loginScopes(suggested []string) []string {
	if configured := c.configuredScopes(); configured != nil {
		return configured
	}
	if last, _ := c.tokens().load(); last != nil && last.Wanted != nil {
		return joinScopes(last.Scopes, suggested, last.Wanted)
	}
	return suggested
}

func joinScopes(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func containsAll(have, want []string) bool {
	return !slices.ContainsFunc(want, func(scope string) bool { return !slices.Contains(have, scope) })
}
