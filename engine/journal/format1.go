package journal

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"mcpdelta/engine/resource"
)

// This file reads what format 1 stored otherwise. The history itself is never rewritten.

// UnmarshalJSON gives a call of format 1 the reversibility that its words stood for.
func (c *Call) UnmarshalJSON(data []byte) error {
	type plain Call
	var stored struct {
		plain
		Undo   *resource.Reversibility `json:"undo"`
		Partly bool                    `json:"partly"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*c = Call(stored.plain)
	c.Undo = *cmp.Or(stored.Undo, new(Format1Undo(c.Stays, stored.Partly)))
	return nil
}

// Format1Undo returns the reversibility of a call of which format 1 kept why it stays, and whether only in part.
func Format1Undo(stays string, partly bool) resource.Reversibility {
	switch {
	case stays == "":
		return resource.Reversible
	case stays == "the service offers no inverse for it": // it was said of any call that no collection explained
		return resource.Reversibility{Reason: resource.Unexplained}
	case partly:
		return resource.Reversibility{Grade: resource.Partial, Reason: resource.Recorded, Lost: []string{stays}}
	}
	return resource.Reversibility{Reason: resource.Recorded, Lost: []string{stays}}
}

// dropStaysFromNotes removes the notes in which format 1 repeated why calls stay.
func (e *Entry) dropStaysFromNotes() {
	e.Notes = slices.DeleteFunc(e.Notes, func(note string) bool {
		return slices.ContainsFunc(e.Calls, func(c Call) bool { return c.Stays != "" && strings.HasSuffix(note, c.Tool+": "+c.Stays) })
	})
}
