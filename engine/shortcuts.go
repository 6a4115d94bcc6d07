package engine

import (
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/value"
)

// Keep asks for a task to be kept as a shortcut.
type Keep struct {
	Name, About string
	Params      *value.Object
	Tasks       []string
}

type (
	shelf   struct{}
	recipes struct{}
	recipe  struct {
		Name, Source  string
		Args          any
		Trusted, Live bool
	}
	worked struct {
		Code string
		Args any
		Live bool
		Uses []string
	}
)

const (
	notKept     = "Not kept as a recipe: it did not work."
	notKeptPlan = "Not kept as a recipe: it has not been applied."
)

func (r *recipes) open(*Engine, string, []any, value.Pending) (*recipe, error) {
	return nil, errors.ErrUnsupported
}

func (e *Engine) keepProgram(*Keep, worked, *value.Secrets) string { return notKept }

func (e *Engine) builtins() map[string]func() *mcp.Server { return nil }
