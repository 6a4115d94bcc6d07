package connector

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// An authority is an MCP server with its own authorization server. A refresh
// token works once, and only the newest access token is taken.
type authority struct {
	url    string
	calls  tally
	scoped bool // the tool grow needs the scope write

	mu        sync.Mutex
	serial    int
	revoked   bool
	deny      bool
	challenge string
	scope     string // of the last sign-in
	withholds bool   // it grants no scope, whatever is asked for
}

func newAuthority(r rig) *authority {
	a, mux := &authority{}, http.NewServeMux()
	send := func(w http.ResponseWriter, status int, pairs ...any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(value.Marshal(value.Of(pairs...)))
	}
	server := streamableHandler(sdkServer("", a.calls.add), "")
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, req *http.Request) {
		a.mu.Lock()
		ok := !a.revoked && req.Header.Get("Authorization") == fmt.Sprint("Bearer access", a.serial)
		mayGrow := strings.Contains(a.scope, "write") && !a.withholds
		a.mu.Unlock()
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		if ok && a.scoped && !mayGrow && bytes.Contains(body, []byte(`"grow"`)) {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		if ok {
			server.ServeHTTP(w, req)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+a.url+`/resource", scope="read"`)
		http.Error(w, "cannot use "+strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "), http.StatusUnauthorized)
	})
	mux.HandleFunc("/resource", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, "resource", a.url+"/mcp", "authorization_servers", []string{a.url})
	})
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, "issuer", a.url, "authorization_endpoint", a.url+"/authorize", "token_endpoint", a.url+"/token",
			"registration_endpoint", a.url+"/register", "code_challenge_methods_supported", []string{"S256"}, "authorization_response_iss_parameter_supported", true)
	})
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		a.calls.add("register")
		send(w, http.StatusCreated, "client_id", "app", "token_endpoint_auth_method", "none")
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, req *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.challenge, a.scope = req.FormValue("code_challenge"), req.FormValue("scope")
		back := url.Values{"state": {req.FormValue("state")}, "iss": {a.url}, "code": {"code"}}
		if a.deny {
			back = url.Values{"state": back["state"], "error": {"access_denied"}}
		}
		http.Redirect(w, req, req.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, req *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.calls.add(req.FormValue("grant_type"))
		proven := oauth2.S256ChallengeFromVerifier(req.FormValue("code_verifier")) == a.challenge
		if req.FormValue("resource") != a.url+"/mcp" || (!proven && req.FormValue("refresh_token") != fmt.Sprint("refresh", a.serial)) {
			send(w, http.StatusBadRequest, "error", "invalid_grant")
			return
		}
		a.serial, a.revoked = a.serial+1, false
		send(w, http.StatusOK, "access_token", fmt.Sprint("access", a.serial), "refresh_token", fmt.Sprint("refresh", a.serial), "token_type", "Bearer", "expires_in", 3600)
	})
	a.url = r.listen(mux)
	return a
}

func (a *authority) change(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

// browse is the person's browser.
func browse(address string) {
	if resp, err := http.Get(address); err == nil {
		_ = resp.Body.Close()
	}
}

func TestLoginThenOneRefreshForEveryone(t *testing.T) {
	r := newRig(t)
	a := newAuthority(r)
	r.add("wiki", "url", a.url+"/mcp")
	running := r.conn("wiki")
	_, err := running.Tools(t.Context())
	if r.wantError(err, "run mcpdelta login wiki"); !errors.Is(err, ErrSignIn) {
		t.Error(err)
	}
	r.must(r.conn("wiki").Login(t.Context(), browse))
	r.read(running, "echo")
	if info, err := os.Stat(tokenPath(r.home, "wiki")); err != nil || (runtime.GOOS != "windows" && info.Mode().Perm() != 0o600) {
		t.Errorf("%v, %v", info, err)
	}

	everyone := func(refreshes int) {
		t.Helper()
		var all sync.WaitGroup
		for _, c := range []*Conn{running, r.conn("wiki"), r.conn("wiki"), r.conn("wiki")} {
			all.Go(func() {
				if _, err := c.Read(t.Context(), "echo", nil); err != nil {
					t.Error(err)
				}
			})
		}
		if all.Wait(); a.calls.of("refresh_token") != refreshes {
			t.Errorf("%d refreshes, want %d", a.calls.of("refresh_token"), refreshes)
		}
	}
	a.change(func() { a.revoked = true })
	everyone(1)
	store := &tokens{home: r.home, name: "wiki", url: a.url + "/mcp"}
	g, _ := store.load()
	g.RenewAt = time.Now().Add(-time.Second)
	r.must(store.save(g))
	everyone(2)

	// A write that meets a revoked token is not sent again, but the next one goes through.
	r.read(running, "echo")
	a.change(func() { a.revoked = true })
	running.live().lastHeard.Store(time.Now().Add(time.Hour).UnixNano())
	_, err = r.write(running, "grow")
	r.wantError(err, "the sign-in is renewed")
	_, err = r.write(running, "grow")
	if r.must(err); a.calls.of("grow") != 1 {
		t.Errorf("%v", a.calls.counts)
	}

	a.change(func() { a.serial += 10 })
	if _, err := running.Read(t.Context(), "echo", nil); !errors.Is(err, ErrSignIn) {
		t.Errorf("with a dead refresh token: %v", err)
	}
}

func TestARefusalForScopeWidensTheNextSignInOnce(t *testing.T) {
	r := newRig(t)
	a := newAuthority(r)
	a.scoped = true
	r.add("wiki", "url", a.url+"/mcp")
	running := r.conn("wiki")
	r.must(r.conn("wiki").Login(t.Context(), browse))
	_, err := r.write(running, "grow")
	r.wantError(err, "it needs the permission write → run mcpdelta login wiki")
	if ClassOf(err) != NotSent || a.calls.of("refresh_token") > 0 {
		t.Errorf("it is %v, after %v", ClassOf(err), a.calls.counts)
	}

	a.change(func() { a.withholds = true })
	r.must(r.conn("wiki").Login(t.Context(), browse))
	_, err = r.write(running, "grow")
	if r.wantError(err, "still refused"); errors.Is(err, ErrSignIn) || !containsAll(strings.Fields(a.scope), []string{"read", "write"}) {
		t.Errorf("after a sign-in for %q: %v", a.scope, err)
	}

	a.change(func() { a.withholds = false })
	r.must(r.conn("wiki").Login(t.Context(), browse))
	_, err = r.write(running, "grow")
	if r.must(err); a.calls.of("grow") != 1 {
		t.Errorf("%v", a.calls.counts)
	}
}

func TestTheManualsSignIn(t *testing.T) {
	r := newRig(t)
	a, h := newAuthority(r), testkit.NewHome(t)
	page, err := os.ReadFile(testkit.Path("docs", "connectors.md"))
	r.must(err)
	block := regexp.MustCompile(`mcpdelta (add .*)https://wiki\.test(.*)\s+mcpdelta (login .*)`).FindStringSubmatch(string(page))
	if block == nil {
		t.Fatal("the page has no such example")
	}
	testkit.Contains(t, h.OK(strings.Fields(block[1]+a.url+block[2])...), "It needs a sign-in: mcpdelta login wiki")

	var out strings.Builder
	login := h.Command(strings.Fields(block[3])...)
	login.Stdout = &out
	notes, err := login.StderrPipe()
	r.must(errors.Join(err, login.Start()))
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "Sign in at "); ok {
			browse(address)
		}
	}
	r.must(login.Wait())
	testkit.Contains(t, out.String(), "Signed in to wiki: 4 tool(s).")

	h.OK("remove", "wiki")
	if _, err := os.Stat(tokenPath(h.Dir, "wiki")); err == nil {
		t.Error("remove kept the sign-in")
	}
}

func TestATokenGoesOnlyToItsOwnAddress(t *testing.T) {
	r := newRig(t)
	a := newAuthority(r)
	r.add("wiki", "url", a.url+"/mcp", "oauth", value.Of("clientId", "app"))
	r.must(r.conn("wiki").Login(t.Context(), browse))
	var seen tally
	r.set("wiki", "url", r.listen(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		seen.add(req.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	})))
	if _, err := r.conn("wiki").Tools(t.Context()); !errors.Is(err, ErrSignIn) || len(seen.counts) != 1 || seen.of("") == 0 || a.calls.of("register") > 0 {
		t.Errorf("%v; it saw %v", err, seen.counts)
	}
}

func TestTheTokensOfASignInAreSecrets(t *testing.T) {
	r := newRig(t)
	a := newAuthority(r)
	r.add("wiki", "url", a.url+"/mcp")
	c := r.conn("wiki")
	r.must(c.Login(t.Context(), browse))
	if got := c.SecretValues(); !slices.Contains(got, "access1") || !slices.Contains(got, "refresh1") {
		t.Errorf("its secrets are %q", got)
	}
	a.change(func() { a.revoked = true })
	resp, err := newRemote(newSession(c)).attempt(t.Context(), http.MethodGet, a.url+"/mcp", nil, nil, "access1") //nolint:bodyclose // statusError does
	r.must(err)
	r.wantError(newRemote(newSession(c)).statusError(t.Context(), resp), "cannot use "+value.Hidden)
}

func TestALoginThatCannotBe(t *testing.T) {
	r := newRig(t)
	a := newAuthority(r)
	a.deny = true
	r.add("wiki", "url", a.url+"/mcp")
	r.add("local", "command", "x")
	r.add("open", "url", r.listen(streamableHandler(sdkServer("", nil), "")))
	for name, want := range map[string]string{"wiki": "it was refused: access_denied", "local": "has no sign-in", "open": "may need none"} {
		r.wantError(r.conn(name).Login(t.Context(), browse), want)
		if _, err := os.Stat(tokenPath(r.home, name)); err == nil {
			t.Errorf("%s has a token", name)
		}
	}
}
