package connector

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A Listing is what a connector offers. It is never changed once returned.
type Listing struct {
	Tools        json.RawMessage // the tools/list array, exactly, without the tools that are hidden from a model
	Count        int             // of Tools
	Names        []string        // of all its tools, the hidden ones too
	Direct       []*value.Object // the tools that an AI app lists as themselves
	Instructions string
	Hash         string // changes when Tools or Instructions do
	// The other lists, as the connector gave them. Resources holds the first maxResources.
	Prompts, Resources, Templates []*value.Object
	Subscribable                  bool // it can say when a resource changes
}

const (
	cacheVersion = 2
	maxPages     = 1000
	maxResources = 500
)

// A record is a cached Listing. Its file is this on one line, then the tools,
// which are most of it and need no parsing.
type record struct {
	Version      int             `json:"version"`
	Dialect      dialect         `json:"dialect"`
	Hash         string          `json:"hash"`
	Checksum     uint32          `json:"checksum"`
	Names        []string        `json:"names"`
	Marks        marks           `json:"marks,omitzero"`
	Instructions string          `json:"instructions,omitempty"`
	Prompts      []*value.Object `json:"prompts,omitempty"`
	Resources    []*value.Object `json:"resources,omitempty"`
	Templates    []*value.Object `json:"templates,omitempty"`
	Subscribable bool            `json:"subscribable,omitempty"`
	tools        []byte
}

// lists is what a Conn knows of its connector's lists.
type lists struct {
	fetching sync.Mutex // one fetch at a time, so that an older one cannot win

	mu       sync.Mutex
	loaded   bool
	record   *record
	err      error // of the last fetch
	queued   bool  // a fetch will begin
	shown    *Listing
	shownFor *config.Server
	misfit   error // of shownFor's restrictions to the tools; shown is then nil
	headers  map[string][]headerParam
}

// Tools returns the connector's lists: from the cache if there is one, else by
// starting it. The cache is brought up to date whenever the connector starts,
// and whenever it says that a list changed.
func (c *Conn) Tools(ctx context.Context) (*Listing, error) {
	if l := c.Cached(); l != nil {
		return l, nil
	}
	return c.Check(ctx)
}

// Cached returns the lists if they are known without starting the connector, else nil.
func (c *Conn) Cached() *Listing {
	l, _ := c.known() // Tools and Check give the error
	return l
}

// known offers no tool at all while a restriction in the config misses the tool that it was meant for.
func (c *Conn) known() (*Listing, error) {
	if c.fault != nil {
		return nil, c.fault
	}
	c.lists.mu.Lock()
	defer c.lists.mu.Unlock()
	r, settings := c.record(), c.settings.Load()
	if r != nil && c.lists.shownFor != settings {
		c.lists.shown, c.lists.shownFor = nil, settings
		c.lists.misfit = settings.CheckTools(r.Names)
		if c.lists.misfit == nil {
			c.lists.shown = r.listing(settings)
			c.lists.shown.Direct = r.direct(settings, c.pool.abilities())
		}
	}
	return c.lists.shown, c.lists.misfit
}

// Check returns the lists as the connector gives them now, starting it if need be.
func (c *Conn) Check(ctx context.Context) (*Listing, error) {
	running := c.live()
	s, err := c.session(ctx)
	if err != nil {
		return nil, err
	}
	defer s.users.Done()
	if s == running {
		c.relist(ctx, s, c.lastDialect())
	}
	c.lists.mu.Lock()
	err = c.lists.err
	c.lists.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("%s did not list its tools: %w", c.name, err)
	}
	return c.known()
}

func (r *record) listing(settings *config.Server) *Listing {
	l := &Listing{
		Tools: r.tools, Count: len(r.Names), Names: r.Names, Instructions: r.Instructions, Hash: r.Hash,
		Prompts: r.Prompts, Resources: r.Resources, Templates: r.Templates, Subscribable: r.Subscribable,
	}
	hidden := func(name string) bool { return !settings.Offers(name) || slices.Contains(r.Marks.AppOnly, name) }
	if !slices.ContainsFunc(r.Names, hidden) {
		return l
	}
	tools := []any{}
	for _, tool := range r.parsed() {
		if !hidden(tool.Str("name")) {
			tools = append(tools, tool)
		}
	}
	l.Tools, l.Count = value.Marshal(tools), len(tools)
	l.Hash = digest(string(l.Tools), r.Instructions)
	return l
}

func (r *record) parsed() (tools []*value.Object) {
	_ = json.Unmarshal(r.tools, &tools) // written by fetch, and checksummed
	return tools
}

// record returns what is known, reading the cache the first time. It needs lists.mu.
func (c *Conn) record() *record {
	if c.lists.loaded || c.builtin != nil {
		return c.lists.record
	}
	c.lists.loaded = true
	if c.lists.record = readRecord(c.cachePath()); c.lists.record == nil {
		// Lists made for an app with other abilities are close enough until it starts.
		dir := filepath.Dir(c.cachePath())
		files, _ := os.ReadDir(dir) // no folder, no cache
		for _, file := range files {
			if strings.HasPrefix(file.Name(), c.Service()) && c.lists.record == nil {
				c.lists.record = readRecord(filepath.Join(dir, file.Name()))
			}
		}
	}
	return c.lists.record
}

func (c *Conn) lastDialect() dialect {
	c.lists.mu.Lock()
	defer c.lists.mu.Unlock()
	if r := c.record(); r != nil {
		return r.Dialect
	}
	return ""
}

func cacheDir(home, name string) string { return filepath.Join(home, "cache", "tools", fileName(name)) }

// cachePath depends on the app's abilities, because some servers offer tools by them.
func (c *Conn) cachePath() string {
	abilities := digest(c.pool.abilities().capabilities().String())[:8]
	return filepath.Join(cacheDir(c.pool.home, c.name), c.Service()+"-"+abilities)
}

// slowPath is a file that marks a connector that was waited for in vain.
func (c *Conn) slowPath() string {
	return filepath.Join(cacheDir(c.pool.home, c.name), "slow-"+c.Service())
}

func (c *Conn) markSlow() {
	_ = config.WriteFile(c.slowPath(), nil) // without it, the next start waits again
}

// readRecord returns nil for a file that is missing, damaged or of another version.
func readRecord(path string) *record {
	data, _ := os.ReadFile(path)
	head, tools, _ := bytes.Cut(data, []byte("\n"))
	r := &record{tools: tools}
	if json.Unmarshal(head, r) != nil || r.Version != cacheVersion || r.Checksum != crc32.ChecksumIEEE(tools) {
		return nil
	}
	return r
}

func (r *record) encode() []byte {
	head, _ := json.Marshal(r) // it holds only JSON
	return slices.Concat(head, []byte("\n"), r.tools)
}

// listsChanged fetches the lists again soon. A burst of notices makes one fetch.
func (c *Conn) listsChanged() {
	c.lists.mu.Lock()
	queued := c.lists.queued
	c.lists.queued = true
	c.lists.mu.Unlock()
	if queued || c.witness {
		return
	}
	c.mu.Lock()
	st := c.start
	c.mu.Unlock()
	c.pool.background(func() {
		if st != nil {
			<-st.done
		}
		c.lists.mu.Lock()
		pending := c.lists.queued
		c.lists.mu.Unlock()
		if s := c.live(); s != nil && pending {
			c.relist(c.pool.ctx, s, c.lastDialect())
		}
	})
}

// relist fetches the lists, stores them, and tells whoever follows them.
func (c *Conn) relist(ctx context.Context, s *session, d dialect) {
	c.lists.fetching.Lock()
	defer c.lists.fetching.Unlock()
	c.lists.mu.Lock()
	c.lists.queued = false
	c.lists.mu.Unlock()

	fresh, err := s.fetch(ctx, d)

	c.lists.mu.Lock()
	known := c.record()
	changed := err == nil && (known == nil || !bytes.Equal(known.encode(), fresh.encode()))
	if c.lists.err = err; changed {
		c.lists.record, c.lists.shownFor, c.lists.headers = fresh, nil, nil
	}
	c.lists.mu.Unlock()
	if err != nil {
		return
	}
	if c.builtin == nil {
		c.store(ctx, fresh)
	}
	c.pool.mu.Lock()
	onLists := c.pool.onLists
	c.pool.mu.Unlock()
	if onLists != nil && changed {
		onLists()
	}
}

// store writes the cache. Of all the processes that see a change, the one that
// writes it reports it. A cache that cannot be written only costs a start.
func (c *Conn) store(ctx context.Context, fresh *record) {
	unlock, err := lockFile(ctx, lockPath(c.pool.home, c.name, "cache"), true)
	if err != nil {
		return
	}
	old := readRecord(c.cachePath())
	if data := fresh.encode(); old == nil || !bytes.Equal(old.encode(), data) {
		err = config.WriteFile(c.cachePath(), data)
	}
	unlock()
	if changed := c.pool.opts.OnToolsChanged; changed != nil && err == nil && old != nil && !bytes.Equal(old.tools, fresh.tools) {
		settings := c.settings.Load()
		if before, after := old.listing(settings), fresh.listing(settings); !bytes.Equal(before.Tools, after.Tools) {
			changed(c, before, after)
		}
	}
}

func (s *session) fetch(ctx context.Context, d dialect) (*record, error) {
	r := &record{Version: cacheVersion, Dialect: d, Instructions: s.instructions}
	r.Subscribable = s.capabilities.Obj("resources").Get("subscribe") == true
	var others sync.WaitGroup
	// A connector whose other lists fail or hang still has its tools.
	brief, cancel := context.WithTimeout(ctx, leastWait/2)
	defer cancel()
	if s.capabilities.Has("prompts") {
		others.Go(func() { r.Prompts, _ = s.list(brief, "prompts/list", "prompts", maxResources) })
	}
	if s.capabilities.Has("resources") {
		others.Go(func() { r.Resources, _ = s.list(brief, "resources/list", "resources", maxResources) })
		others.Go(func() { r.Templates, _ = s.list(brief, "resources/templates/list", "resourceTemplates", maxResources) })
	}
	listed, err := s.list(ctx, "tools/list", "tools", 0)
	others.Wait()
	if failure, ok := errors.AsType[*ToolError](err); ok && failure.Code == jsonrpc.CodeMethodNotFound && !s.capabilities.Has("tools") {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	// Some servers list in another order each time, which is no change.
	slices.SortStableFunc(listed, s.conn.knownOrder())
	tools := []any{}
	for _, tool := range listed {
		if name := tool.Str("name"); name != "" && !slices.Contains(r.Names, name) {
			r.Names, tools = append(r.Names, name), append(tools, tool)
			r.Marks.add(tool)
		}
	}
	r.tools = value.Marshal(tools)
	r.Hash, r.Checksum = digest(string(r.tools), r.Instructions), crc32.ChecksumIEEE(r.tools)
	return r, nil
}

// knownOrder sorts tools as they were last seen, and new ones after them.
func (c *Conn) knownOrder() func(a, b *value.Object) int {
	c.lists.mu.Lock()
	defer c.lists.mu.Unlock()
	rank := map[string]int{}
	if r := c.record(); r != nil {
		for i, name := range r.Names {
			rank[name] = i - len(r.Names)
		}
	}
	return func(a, b *value.Object) int { return rank[a.Str("name")] - rank[b.Str("name")] }
}

// list reads every page of a list, or its first most items if most is not 0.
func (s *session) list(ctx context.Context, method, key string, most int) (items []*value.Object, err error) {
	var params *value.Object
	for seen := map[string]bool{"": true}; len(seen) <= maxPages; {
		r := s.timed(ctx, method, params, nil)
		if r.err != nil {
			return nil, r.err
		}
		for _, item := range r.result.List(key) {
			if o, ok := item.(*value.Object); ok {
				items = append(items, o)
			}
		}
		if most > 0 && len(items) >= most {
			return items[:most], nil
		}
		cursor := r.result.Str("nextCursor")
		if seen[cursor] {
			return items, nil
		}
		seen[cursor], params = true, value.Of("cursor", cursor)
	}
	return nil, fmt.Errorf("its list goes on past %d pages", maxPages)
}

// Forget removes what is kept of a connector beside the config: its cached lists and its sign-in.
func Forget(home, name string) error {
	return errors.Join(os.RemoveAll(cacheDir(home, name)), os.RemoveAll(tokenPath(home, name)))
}
