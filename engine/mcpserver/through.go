package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/value"
)

// Prompts and resources pass through under their own names. Where two
// connectors use one name, the later one's gets that connector's in front.

// An offer is a connector's prompt, resource or resource template.
type offer struct {
	kind offerKind
	conn *connector.Conn
	own  string        // its name or address at the connector
	item *value.Object // as the app is shown it
}

// An offerKind is the key that names an offer in its JSON.
type offerKind string

const (
	promptOffer   offerKind = "name"
	resourceOffer offerKind = "uri"
	templateOffer offerKind = "uriTemplate"
)

func (o offer) name() string { return o.item.Str(string(o.kind)) }

func (o offer) same(other offer) bool { return o.kind == other.kind && value.Equal(o.item, other.item) }

func uriPrefix(c *connector.Conn) string { return "mcpdelta:" + url.QueryEscape(c.Name()) + "/" }

func gatherOffers(conns []*connector.Conn, listings []*connector.Listing) (offers []offer) {
	taken := map[string]bool{}
	add := func(c *connector.Conn, kind offerKind, prefix string, items []*value.Object) {
		for _, item := range items {
			o := offer{kind: kind, conn: c, own: item.Str(string(kind)), item: item.Copy()}
			if taken[string(kind)+o.own] {
				o.item.Set(string(kind), prefix+o.own)
			}
			taken[string(kind)+o.name()], offers = true, append(offers, o)
		}
	}
	for i, c := range conns {
		if l := listings[i]; l != nil {
			add(c, promptOffer, c.Name()+"_", l.Prompts)
			add(c, resourceOffer, uriPrefix(c), slices.Concat(l.Resources, interfaceOffers(l)))
			add(c, templateOffer, uriPrefix(c), l.Templates)
		}
	}
	return offers
}

// listOffers brings the SDK's lists in line with the connectors', and it tells the app.
func (s *server) listOffers() {
	s.offering.Lock()
	defer s.offering.Unlock()
	conns := s.engine.Pool.All()
	listings := make([]*connector.Listing, len(conns))
	for i, c := range conns {
		listings[i] = c.Cached()
	}
	if slices.Equal(listings, s.offered) {
		return
	}
	offers := gatherOffers(conns, listings)
	if !slices.EqualFunc(offers, s.offers, offer.same) {
		for _, o := range s.offers {
			s.mcp.RemovePrompts(o.name())
			s.mcp.RemoveResources(o.name())
			s.mcp.RemoveResourceTemplates(o.name())
		}
		for _, o := range offers {
			s.listOffer(o)
		}
	}
	s.offers, s.offered = offers, listings
}

// listOffer leaves out what the protocol does not allow. It gives no handler:
// passOn takes those requests, so that answers pass exactly as they came.
func (s *server) listOffer(o offer) {
	switch o.kind {
	case promptOffer:
		if prompt, err := convert[mcp.Prompt](o.item); err == nil {
			s.mcp.AddPrompt(prompt, nil)
		}
	case resourceOffer:
		_, invalid := url.Parse(o.name())
		if resource, err := convert[mcp.Resource](o.item); err == nil && invalid == nil {
			s.mcp.AddResource(resource, nil)
		}
	case templateOffer:
		_, invalid := uritemplate.New(o.name())
		if template, err := convert[mcp.ResourceTemplate](o.item); err == nil && invalid == nil {
			s.mcp.AddResourceTemplate(template, nil)
		}
	}
}

// convert reads one form of a JSON value as another.
func convert[T any](from any) (*T, error) {
	data, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	to := new(T)
	return to, json.Unmarshal(data, to)
}

// owners returns the connectors that may know a prompt or an address, the likeliest first.
func (s *server) owners(kind offerKind, name string) (owners []offer) {
	s.offering.Lock()
	defer s.offering.Unlock()
	for _, o := range s.offers {
		if o.name() == name && (o.kind == promptOffer) == (kind == promptOffer) {
			return []offer{o}
		}
	}
	if kind == promptOffer {
		return nil
	}
	// It comes from a template or from a tool's link: ask those that use its scheme.
	for _, o := range s.offers {
		if own, prefixed := strings.CutPrefix(name, uriPrefix(o.conn)); prefixed {
			return []offer{{conn: o.conn, own: own}}
		}
		scheme, _, _ := strings.Cut(o.own, ":")
		asked := slices.ContainsFunc(owners, func(other offer) bool { return other.conn == o.conn })
		if o.kind != promptOffer && strings.HasPrefix(name, scheme+":") && !asked {
			owners = append(owners, offer{conn: o.conn, own: name})
		}
	}
	return owners
}

func (s *server) subscribe(ctx context.Context, req *mcp.SubscribeRequest) error {
	uri := req.Params.URI
	owners := s.owners(resourceOffer, uri)
	if len(owners) == 0 {
		return mcp.ResourceNotFoundError(uri)
	}
	return owners[0].conn.Subscribe(ctx, owners[0].own, func() {
		_ = s.mcp.ResourceUpdated(s.ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri}) // it never fails
	})
}

func (s *server) unsubscribe(_ context.Context, req *mcp.UnsubscribeRequest) error {
	for _, owner := range s.owners(resourceOffer, req.Params.URI) {
		owner.conn.Unsubscribe(s.ctx, owner.own) // a modern app unsubscribes by cancelling, which has ended the request's context
	}
	return nil
}

// A rawResult is a connector's result, as it gave it.
type rawResult struct {
	mcp.ResultBase
	body *value.Object
}

// MarshalJSON writes the body.
func (r *rawResult) MarshalJSON() ([]byte, error) { return value.Marshal(r.body), nil }

// passOn sends prompts/get, resources/read or completion/complete to its connector.
func (s *server) passOn(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	params, err := convert[value.Object](req.GetParams())
	if err != nil {
		return nil, err
	}
	params.Delete("_meta")
	target, kind := cmp.Or(params.Obj("ref"), params), resourceOffer
	if !target.Has(string(kind)) {
		kind = promptOffer
	}
	name, session := target.Str(string(kind)), req.GetSession().(*mcp.ServerSession)
	if !modern(session) {
		ctx = connector.WithCaller(ctx, connector.Caller{Ask: relay(func(ctx context.Context, q mcp.InputRequest) (mcp.InputResponse, error) {
			return askNow(ctx, session, q)
		})})
	}
	failure := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("no connector offers %q", name)}
	for _, owner := range s.owners(kind, name) {
		target.Set(string(kind), owner.own)
		result, err := owner.conn.Request(ctx, method, params)
		if err == nil {
			return &rawResult{body: forApp(result, method, modern(session), owner.own, name)}, nil
		}
		failure = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: owner.conn.Name() + ": " + err.Error()}
		if refusal, ok := errors.AsType[*connector.ToolError](err); ok && refusal.Code != 0 {
			failure.Code = int64(refusal.Code)
		}
	}
	return nil, failure
}

// forApp gives a result the name that the app knows, and what the app's era requires.
func forApp(result *value.Object, method string, modern bool, own, name string) *value.Object {
	for _, item := range result.List("contents") {
		if content, _ := item.(*value.Object); content.Str("uri") == own {
			content.Set("uri", name)
		}
	}
	if modern {
		result.Set("resultType", "complete")
		if method == "resources/read" && !result.Has("ttlMs") {
			result.Set("ttlMs", value.Int(0))
			result.Set("cacheScope", "private")
		}
	}
	return result
}
