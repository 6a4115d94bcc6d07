package connector

import (
	"bytes"
	"io"
	"net/http"
	"net/url"

	"mcpdelta/engine/value"
)

// A rootIssuer lets a server of revision 2025-03-26 be signed in to. Such a
// server keeps its OAuth metadata at its root, even if the issuer is a path below
// that, and the SDK refuses an issuer that is not where the metadata was found.
// So an issuer within the server's own origin is shown to the SDK as that origin.
type rootIssuer struct {
	http.RoundTripper
	server *url.URL
	actual string // the issuer that was replaced, or ""
}

func (r *rootIssuer) origin() string { return r.server.Scheme + "://" + r.server.Host }

func (r *rootIssuer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.RoundTripper.RoundTrip(req)
	if err != nil || req.URL.String() != r.origin()+"/.well-known/oauth-authorization-server" {
		return resp, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	_ = resp.Body.Close()
	if err != nil {
		return nil, err
	}
	metadata, _ := value.ParseObject(body) // the SDK words what is wrong with it
	if issuer, err := url.Parse(metadata.Str("issuer")); err == nil && sameOrigin(issuer, r.server) {
		r.actual = metadata.Str("issuer")
		metadata.Set("issuer", r.origin())
		body = value.Marshal(metadata)
	}
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return resp, nil
}

// shown returns an issuer as the SDK knows it.
func (r *rootIssuer) shown(issuer string) string {
	if issuer != "" && issuer == r.actual {
		return r.origin()
	}
	return issuer
}
