package connector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"mcpdelta/engine/config"
)

const grantVersion = 1

// A grant is one connector's sign-in, as its file holds it.
type grant struct {
	Version      int              `json:"version"`
	URL          string           `json:"url"`      // a digest of the address it is for; it is sent to no other
	Resource     string           `json:"resource"` // that server's name at the authorization server
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	AccessToken  string           `json:"accessToken"`
	RefreshToken string           `json:"refreshToken,omitempty"`
	RenewAt      time.Time        `json:"renewAt,omitzero"` // a little before it expires
	Scopes       []string         `json:"scopes,omitempty"` // what the sign-in asked for
	Wanted       []string         `json:"wanted,omitempty"` // what calls have been refused for
}

func (g *grant) take(token *oauth2.Token) {
	g.AccessToken, g.RenewAt = token.AccessToken, time.Time{}
	if token.RefreshToken != "" {
		g.RefreshToken = token.RefreshToken
	}
	if !token.Expiry.IsZero() {
		g.RenewAt = token.Expiry.Add(-min(time.Minute, time.Until(token.Expiry)/4))
	}
}

// usable reports whether the token can be sent without renewing it first.
func (g *grant) usable(refused string) bool {
	return g.AccessToken != refused && (g.RenewAt.IsZero() || g.RefreshToken == "" || time.Now().Before(g.RenewAt))
}

// tokens is a session's view of its connector's sign-in.
type tokens struct {
	home, name, url string

	mu    sync.Mutex
	grant *grant
	stamp fs.FileInfo // of the file as grant was read from it
}

func (c *Conn) tokens() *tokens { return &tokens{home: c.pool.home, name: c.name, url: c.launch.URL} }

func tokenPath(home, name string) string {
	return filepath.Join(home, "tokens", fileName(name)+".json")
}

// bearer returns the token to send, or "" if there is no sign-in. It renews
// one that is about to expire, or that is the refused one.
func (t *tokens) bearer(ctx context.Context, refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	stamp, _ := os.Stat(tokenPath(t.home, t.name)) // no file, no sign-in
	if t.grant != nil && t.grant.usable(refused) && sameStamp(stamp, t.stamp) {
		return t.grant.AccessToken, nil
	}
	t.stamp = stamp
	g, err := t.load()
	if g != nil && !g.usable(refused) {
		g, err = t.renew(ctx, refused)
	}
	if t.grant = g; g == nil {
		return "", err
	}
	return g.AccessToken, nil
}

func (t *tokens) load() (*grant, error) {
	path := tokenPath(t.home, t.name)
	data, err := os.ReadFile(path)
	g := &grant{}
	if err != nil || json.Unmarshal(data, g) != nil {
		return nil, nil // the server will ask for a sign-in, which replaces the file
	}
	if g.Version > grantVersion {
		return nil, fmt.Errorf("%s was written by a newer mcpdelta → update this one", path)
	}
	if g.URL != digest(t.url) {
		return nil, nil
	}
	return g, nil
}

func (t *tokens) save(g *grant) error {
	data, _ := json.MarshalIndent(g, "", "  ") // plain fields
	return config.WriteFile(tokenPath(t.home, t.name), data)
}

func (t *tokens) lock(ctx context.Context) (unlock func(), err error) {
	return lockFile(ctx, lockPath(t.home, t.name, "token"), true)
}

// renew refreshes the token, unless another process just did. A refresh token
// often works only once, so one process uses it, and finishes even if the call
// that needed it is cancelled.
func (t *tokens) renew(ctx context.Context, refused string) (*grant, error) {
	unlock, err := t.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	g, err := t.load()
	if g == nil || g.usable(refused) {
		return g, err
	}
	expired := marked{fmt.Errorf("its sign-in has expired → run mcpdelta login %s", t.name), ErrSignIn}
	if g.RefreshToken == "" {
		return nil, expired
	}
	// oauth2's own refresh cannot name the resource, which MCP requires.
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
	}
	client := newClient()
	defer client.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client), 30*time.Second)
	defer cancel()
	token, err := request.Token(ctx)
	if denied, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := denied.Response.StatusCode; status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return nil, expired
		}
		err = errors.New("HTTP " + denied.Response.Status) // its body may repeat the token
	}
	if err != nil {
		return nil, fmt.Errorf("its sign-in could not be renewed: %w", err)
	}
	g.take(token)
	return g, t.save(g)
}
