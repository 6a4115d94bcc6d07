package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Reach is what one run of an automation does, as far as an approval weighs it.
// The Reach that a person approved for every run is its grant. It is a stored format.
type Reach struct {
	Code     map[string]string `json:"code,omitempty"`     // a digest of each shortcut that it runs
	Services map[string]string `json:"services,omitempty"` // by connector, the fingerprint of its service
	// Tools holds the tools that it writes with, as connector.tool: true where a call of it is final.
	Tools   map[string]bool `json:"tools,omitempty"`
	Changes int             `json:"changes"` // in a grant, the most
	Pays    []string        `json:"-"`       // the tools that it pays with, which no grant covers
}

// With returns the reach of both, as of two commits of one run.
func (r Reach) With(more Reach) Reach {
	sum := Reach{
		Code: map[string]string{}, Services: map[string]string{}, Tools: map[string]bool{},
		Changes: r.Changes + more.Changes, Pays: slices.Concat(r.Pays, more.Pays),
	}
	for _, part := range []Reach{r, more} {
		maps.Copy(sum.Code, part.Code)
		maps.Copy(sum.Services, part.Services)
		for tool, final := range part.Tools {
			sum.Tools[tool] = sum.Tools[tool] || final
		}
	}
	return sum
}

// Beyond says on one line how a run exceeds a grant, or returns "".
func (r Reach) Beyond(grant Reach) string {
	var ways []string
	for _, name := range slices.Sorted(maps.Keys(r.Code)) {
		if grant.Code[name] != r.Code[name] {
			ways = append(ways, "the code of "+name+" is not the one that was approved")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Services)) {
		if was, known := grant.Services[name]; known && was != r.Services[name] {
			ways = append(ways, name+" now points at another service")
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(r.Tools)) {
		mayBeFinal, granted := grant.Tools[tool]
		switch {
		case slices.Contains(r.Pays, tool):
			ways = append(ways, "it pays with "+tool)
		case !granted:
			ways = append(ways, "it calls "+tool+", which was not approved")
		case r.Tools[tool] && !mayBeFinal:
			ways = append(ways, "its call of "+tool+" is final, and the approved ones were not")
		}
	}
	if r.Changes > grant.Changes {
		ways = append(ways, fmt.Sprintf("it makes %d changes, and at most %d were approved", r.Changes, grant.Changes))
	}
	return strings.Join(ways, "; ")
}
