// Package demo holds the built-in connectors, and the tour that shows the
// product on one of them.
//
// A built-in connector is a real MCP server over one JSON object, its state.
// The product knows nothing special about it. Tests and benchmarks use the
// same servers, so each can keep its state in a Folder, log the calls it
// receives, and misbehave on request as real servers do.
//
// The package imports nothing of the engine but its values, so that the tests
// of any package can use it.
package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpdelta/engine/value"
)

var connectors = map[string]func(Options) connector{
	"testlab": testlab,
	"tickets": tickets,
}

// A connector is what one built-in server has of its own.
type connector struct {
	instructions string
	tools        []tool
	seed         func() *value.Object // the first state
}

type tool struct {
	name, description string
	input             string // a JSON Schema, which the arguments pass before run sees them
	write             bool
	// run reads or changes state in place, and returns the answer. It has the
	// state to itself, and must change nothing when it returns an error.
	run func(state, args *value.Object) (any, error)
}

func (t tool) declared() *mcp.Tool {
	return &mcp.Tool{Name: t.name, Description: t.description, InputSchema: value.MustParse(t.input)}
}

// Options say how a built-in connector behaves. Each has a flag of the same name.
type Options struct {
	Dir     Folder        // where the state, the call log and the faults are; "" keeps the state in memory
	Size    int           // seed this many varied objects in place of the small default
	Page    int           // objects to a page; 0 for the connector's default
	Latency time.Duration // added to each call
	Stale   bool          // answer a repeated read as this process first did
	With    []string      // optional features, which each connector names
}

func (o Options) has(feature string) bool { return slices.Contains(o.With, feature) }

// Serve runs the connector name on standard input and output until the input ends.
func Serve(ctx context.Context, name string, flags []string) error {
	opts, err := ParseFlags(flags)
	if err != nil {
		return err
	}
	s, err := New(name, opts)
	if err != nil {
		return err
	}
	return s.MCP().Run(ctx, &mcp.StdioTransport{})
}

// ParseFlags reads --dir, --size, --page, --latency, --stale and --with.
func ParseFlags(flags []string) (Options, error) {
	var opts Options
	set := flag.NewFlagSet("demo-server", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVar((*string)(&opts.Dir), "dir", "", "")
	set.IntVar(&opts.Size, "size", 0, "")
	set.IntVar(&opts.Page, "page", 0, "")
	set.DurationVar(&opts.Latency, "latency", 0, "")
	set.BoolVar(&opts.Stale, "stale", false, "")
	set.Func("with", "", func(list string) error {
		opts.With = append(opts.With, strings.Split(list, ",")...)
		return nil
	})
	err := set.Parse(flags)
	if err == nil && set.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", set.Arg(0))
	}
	if err != nil {
		return opts, fmt.Errorf("%w; the flags are --dir, --size, --page, --latency, --stale and --with", err)
	}
	return opts, nil
}

// A Server is one running built-in connector. It is safe for concurrent use.
type Server struct {
	connector
	name    string
	opts    Options
	schemas map[string]func() (*jsonschema.Schema, error)

	mu     sync.Mutex
	state  *value.Object
	stored []byte            // the state file as last read or written
	cache  map[string]string // for Options.Stale
}

// New returns the connector name, and seeds its folder unless that holds a state.
func New(name string, opts Options) (*Server, error) {
	build, ok := connectors[name]
	if !ok {
		known := strings.Join(slices.Sorted(maps.Keys(connectors)), ", ")
		return nil, fmt.Errorf("no built-in connector is named %q; choose from: %s", name, known)
	}
	s := &Server{connector: build(opts), name: name, opts: opts, cache: map[string]string{}}
	s.schemas = make(map[string]func() (*jsonschema.Schema, error), len(s.tools))
	for _, t := range s.tools {
		s.schemas[t.name] = sync.OnceValues(func() (*jsonschema.Schema, error) { return compile(t.input) })
	}
	if opts.Dir != "" {
		return s, opts.Dir.seed(s.seed)
	}
	s.state = s.seed()
	return s, nil
}

// MCP returns the connector as a server to run on any transport.
func (s *Server) MCP() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: s.name, Version: "1"}, &mcp.ServerOptions{Instructions: s.instructions})
	for _, t := range s.tools {
		server.AddTool(t.declared(), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			args, err := value.ParseObject(req.Params.Arguments)
			if err != nil {
				args = &value.Object{} // arguments may be left out
			}
			text, err := s.Call(ctx, t.name, args)
			if err != nil {
				text = err.Error()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
		})
	}
	return server
}

// Tools returns the "tools" array of the connector's tools/list, as JSON.
// With Call, it lets a test use the connector without a transport.
func (s *Server) Tools() []byte {
	var list []*mcp.Tool
	for _, t := range s.tools {
		list = append(list, t.declared())
	}
	data, _ := json.Marshal(list) // it holds only strings and values
	return data
}

// Call makes one call without a transport, and returns the text of its answer.
func (s *Server) Call(ctx context.Context, name string, args *value.Object) (string, error) {
	i := slices.IndexFunc(s.tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		return "", fmt.Errorf("unknown tool %q", name)
	}
	args = args.Copy().Clone()
	fault, err := s.opts.Dir.receive(Call{Tool: name, Args: args, Write: s.tools[i].write})
	if err != nil {
		return "", err
	}
	time.Sleep(s.opts.Latency)
	return fault.around(ctx, func() (string, error) { return s.answer(s.tools[i], args) })
}

func (s *Server) answer(t tool, args *value.Object) (string, error) {
	if err := s.check(t, args); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.write || !s.opts.Stale {
		return s.run(t, args)
	}
	key := t.name + value.Fingerprint(args)
	if text, ok := s.cache[key]; ok {
		return text, nil
	}
	text, err := s.run(t, args)
	if err == nil {
		s.cache[key] = text
	}
	return text, err
}

func (s *Server) run(t tool, args *value.Object) (text string, err error) {
	dir := s.opts.Dir
	run := func() error {
		if err := s.reload(); err != nil {
			return err
		}
		answer, err := t.run(s.state, args)
		if err != nil {
			return err
		}
		text = value.Text(answer)
		if !t.write || dir == "" {
			return nil
		}
		s.stored = value.Pretty(s.state)
		return dir.write(stateFile, s.stored)
	}
	if t.write && dir != "" {
		err = dir.locked(run)
	} else {
		err = run()
	}
	return text, err
}

// reload takes up what another process or a test did to the state file. It
// compares the bytes, because two writes can share a size and a time.
func (s *Server) reload() error {
	if s.opts.Dir == "" {
		return nil
	}
	data, err := s.opts.Dir.read(stateFile)
	if err != nil || s.state != nil && bytes.Equal(data, s.stored) {
		return err
	}
	s.stored = data
	s.state, err = value.ParseObject(data)
	return err
}

func (s *Server) check(t tool, args *value.Object) error {
	schema, err := s.schemas[t.name]()
	if err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value.Marshal(args)))
	if err != nil {
		return err
	}
	if err := schema.Validate(instance); err != nil {
		_, faults, _ := strings.Cut(err.Error(), "\n") // the first line only names the schema
		return errors.New("invalid arguments: " + faults)
	}
	return nil
}

func compile(schema string) (*jsonschema.Schema, error) {
	const name = "urn:input"
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, doc); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}
