package connector

import (
	"context"
	"maps"
	"slices"
	"sync"

	"mcpdelta/engine/value"
)

// subscriptions are the resources that someone follows. They outlive a session.
type subscriptions struct {
	mu    sync.Mutex
	byURI map[string]*subscription
}

type subscription struct {
	uri     string
	changed func()
	ctx     context.Context // ends at Unsubscribe
	stop    context.CancelFunc
}

// Subscribe calls changed each time the connector says that a resource changed,
// until Unsubscribe. A connector that restarts is subscribed to again.
func (c *Conn) Subscribe(ctx context.Context, uri string, changed func()) error {
	if slices.ContainsFunc(c.subscribed(), func(sub *subscription) bool { return sub.uri == uri }) {
		return nil
	}
	sub := &subscription{uri: uri, changed: changed}
	sub.ctx, sub.stop = context.WithCancel(c.pool.ctx)
	err := c.use(ctx, func(s *session) reply {
		c.subscriptions.mu.Lock()
		if c.subscriptions.byURI == nil {
			c.subscriptions.byURI = map[string]*subscription{}
		}
		c.subscriptions.byURI[uri] = sub
		c.subscriptions.mu.Unlock()
		return reply{err: s.subscribe(ctx, sub)}
	}).err
	if err != nil {
		c.Unsubscribe(ctx, uri)
	}
	return err
}

// Unsubscribe ends a subscription, if there is one.
func (c *Conn) Unsubscribe(ctx context.Context, uri string) {
	c.subscriptions.mu.Lock()
	sub := c.subscriptions.byURI[uri]
	delete(c.subscriptions.byURI, uri)
	c.subscriptions.mu.Unlock()
	if sub == nil {
		return
	}
	sub.stop()
	if s := c.live(); s != nil && !s.modern() {
		s.timed(ctx, "resources/unsubscribe", value.Of("uri", uri), nil) // notices that still come are dropped
	}
}

func (c *Conn) subscribed() []*subscription {
	c.subscriptions.mu.Lock()
	defer c.subscriptions.mu.Unlock()
	return slices.Collect(maps.Values(c.subscriptions.byURI))
}

func (s *session) subscribe(ctx context.Context, sub *subscription) error {
	if s.modern() {
		go s.listen(sub.ctx, value.Of("resourceSubscriptions", []string{sub.uri}))
		return nil
	}
	return s.timed(ctx, "resources/subscribe", value.Of("uri", sub.uri), nil).err
}

// listen keeps a subscription open with a modern server, which sends notices no other way.
func (s *session) listen(ctx context.Context, wanted *value.Object) {
	keepOpen(ctx, func() bool {
		err := s.roundTrip(ctx, &message{method: "subscriptions/listen", params: value.Of("notifications", wanted)}).err
		return !refused(err) && s.ctx.Err() == nil
	})
}

// followLists asks a modern server to say when its lists change.
func (s *session) followLists() {
	wanted := &value.Object{}
	for _, list := range []string{"tools", "prompts", "resources"} {
		if s.capabilities.Obj(list).Get("listChanged") == true {
			wanted.Set(list+"ListChanged", true)
		}
	}
	if wanted.Len() > 0 {
		go s.listen(s.ctx, wanted)
	}
}
