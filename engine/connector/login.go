package connector

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// loginLimit is how long a person has to sign in.
const loginLimit = 10 * time.Minute

// Login signs in to a remote connector by OAuth, and keeps the tokens where
// only the user can read them. It calls open with the address that the person
// must visit, and returns once they have come back from it.
func (c *Conn) Login(ctx context.Context, open func(address string)) error {
	if c.fault != nil {
		return c.fault
	}
	if c.launch.Transport == config.Stdio {
		return value.Problem{What: c.name + " is a local command, which has no sign-in", Fix: `give it its token under "env" in config.json`}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginLimit, errors.New("nobody signed in within 10 minutes"))
	defer cancel()
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(c.launch.OAuth.CallbackPort))
	if err != nil {
		return fmt.Errorf("cannot wait for the browser: %w", err)
	}
	defer func() { _ = listener.Close() }()

	g := &grant{Version: grantVersion, URL: digest(c.launch.URL)}
	client := newClient()
	defer client.CloseIdleConnections()
	handler, err := auth.NewAuthorizationCodeHandler(c.loginConfig(*client, listener, g, open))
	if err == nil {
		err = c.authorize(ctx, client, handler)
	}
	if err != nil {
		if strings.Contains(err.Error(), "no configured client registration") {
			err = value.Problem{What: "it does not register apps by itself", Fix: `register one there, and write "oauth": { "clientId": "…" } in its entry`}
		}
		return fmt.Errorf("the sign-in to %s failed: %s", c.name, c.mask(err.Error()))
	}
	store := c.tokens()
	if last, _ := store.load(); last != nil {
		g.Wanted = last.Wanted
	}
	unlock, err := store.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return store.save(g)
}

// loginConfig sets up the SDK's flow to fill in g.
func (c *Conn) loginConfig(client http.Client, listener net.Listener, g *grant, open func(string)) *auth.AuthorizationCodeHandlerConfig {
	settings := c.launch.OAuth
	server, _ := url.Parse(c.launch.URL) // config has checked it
	issuer := &rootIssuer{RoundTripper: client.Transport, server: server}
	client.Transport = issuer
	redirect := "http://" + listener.Addr().String() + "/callback"
	if settings.CallbackPort != 0 {
		// A fixed port was registered by hand, and AI apps have people register localhost.
		redirect = fmt.Sprintf("http://localhost:%d/callback", settings.CallbackPort)
	}
	flow := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: &client,
		ScopeFilter: c.loginScopes,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			address, err := url.Parse(args.URL)
			if err != nil || (address.Scheme != "https" && address.Scheme != "http") {
				return nil, errors.New("its sign-in page is not a web address")
			}
			g.Resource = address.Query().Get("resource")
			g.Scopes = strings.Fields(address.Query().Get("scope"))
			result, err := awaitCode(ctx, listener, address.Query().Get("state"), func() { open(args.URL) })
			if err == nil {
				result.Iss = issuer.shown(result.Iss)
			}
			return result, err
		},
		NewTokenSource: func(_ context.Context, app *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g.ClientID, g.ClientSecret, g.TokenURL, g.AuthStyle = app.ClientID, app.ClientSecret, app.Endpoint.TokenURL, app.Endpoint.AuthStyle
			g.take(token)
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if settings.ClientID == "" {
		flow.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "mcpdelta", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none", ApplicationType: "native",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return flow
	}
	flow.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
	if settings.ClientSecret != "" {
		flow.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}
	}
	return flow
}

// authorize knocks without a token, since the refusal says where to sign in.
func (c *Conn) authorize(ctx context.Context, client *http.Client, handler *auth.AuthorizationCodeHandler) error {
	s := newSession(c)
	defer s.end(nil)
	method, m := http.MethodPost, &message{data: []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)}
	if c.launch.Transport == config.SSE {
		method, m = http.MethodGet, nil
	}
	header := http.Header{"Accept": {"application/json, " + eventStream}}
	resp, err := remote{session: s, client: client}.attempt(ctx, method, c.launch.URL, header, m, "")
	if err != nil {
		return err
	}
	_ = resp.Body.Close()
	// A server that lets some calls through may still take a sign-in for the others.
	challenge := &http.Response{StatusCode: http.StatusUnauthorized, Header: resp.Header, Body: http.NoBody}
	req, err := http.NewRequestWithContext(ctx, method, c.launch.URL, nil)
	if err == nil {
		err = handler.Authorize(ctx, req, challenge)
	}
	if err != nil && resp.StatusCode != http.StatusUnauthorized && ctx.Err() == nil {
		return fmt.Errorf("it did not ask for a sign-in, and may need none (%w)", err)
	}
	return err
}

// awaitCode serves the page that the browser comes back to.
func awaitCode(ctx context.Context, listener net.Listener, state string, open func()) (*auth.AuthorizationResult, error) {
	visits := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.URL.Path != "/callback" || query.Get("state") != state {
			http.Error(w, "This is not the sign-in that mcpdelta is waiting for.", http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintln(w, "You can close this tab and go back to the terminal.")
		select {
		case visits <- query:
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends with the listener
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		_ = server.Shutdown(ctx) // lets the page finish; the listener closes either way
	}()
	go open()
	select {
	case query := <-visits:
		if query.Get("code") == "" {
			said := &tail{text: []byte(query.Get("error") + " " + query.Get("error_description"))}
			return nil, errors.New("it was refused: " + said.String())
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
