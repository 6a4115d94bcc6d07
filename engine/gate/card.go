package gate

import (
	"fmt"
	"strings"
	"time"

	"mcpdelta/engine/value"
)

// A Card is what a person is asked to approve. Its secrets are already masked.
type Card struct {
	ID string `json:"id"` // the task's
	// Digest stands for the exact calls, or for a live program's text and
	// arguments. An answer and a Take must quote it.
	Digest  string `json:"digest"`
	App     string `json:"app,omitempty"` // the AI app that asked
	Summary string `json:"summary"`
	Reason  string `json:"reason,omitempty"` // the Verdict's

	// Live marks a program that has no plan: the card approves whatever it goes on to do.
	Live bool `json:"live,omitempty"`
	// Reading marks a Live card that approves only the reads through one tool.
	Reading bool     `json:"reading,omitempty"`
	Program string   `json:"program,omitempty"`
	Objects []Object `json:"objects,omitempty"`
	Calls   []string `json:"calls,omitempty"`  // each exact call, on one line
	Tools   []string `json:"tools,omitempty"`  // the tool of each of those that no object accounts for
	Direct  []Direct `json:"direct,omitempty"` // those calls themselves
	Stays   []string `json:"stays,omitempty"`  // what nothing takes back
	Notes   []string `json:"notes,omitempty"`  // what else to know, such as what a delete may take with it

	// Midway says that the program goes on after these calls, which it can only do while its process lives.
	Midway bool `json:"midway,omitempty"`
	// Alone says that what waits on such a card is its saved plan, without the program.
	Alone bool `json:"alone,omitempty"`

	Expires time.Time `json:"expires"`
	// Posted and State are set by the Store.
	Posted time.Time `json:"posted,omitzero"`
	State  State     `json:"state,omitempty"`
}

// An Object is one object that a task would change.
type Object struct {
	Connector  string        `json:"connector"`
	Collection string        `json:"collection"`
	Family     string        `json:"family,omitempty"`
	Name       string        `json:"name"`
	Before     *value.Object `json:"before"` // nil: it is created
	After      *value.Object `json:"after"`  // nil: it is deleted
	Diff       []string      `json:"diff,omitempty"`
}

// Text returns the card for a terminal or an AI app's dialog, with no control
// character but the ends of its lines. A positive limit is the most lines that
// each part may take; the text then says what it left out, and where to see it.
func (c *Card) Text(limit int) string {
	return fmt.Sprintf("%s\nAsked because %s.\n", c.Line(), value.OneLine(c.Reason)) + c.Body(limit)
}

// Body is the part of Text that says what would be done.
func (c *Card) Body(limit int) string {
	var out strings.Builder
	part := func(title string, lines []string) {
		if len(lines) == 0 {
			return
		}
		out.WriteString("\n" + title + "\n")
		for i, line := range lines {
			if limit > 0 && i == limit {
				fmt.Fprintf(&out, "  … and %d more line(s). See them all with: mcpdelta approve %s\n", len(lines)-i, c.ID)
				break
			}
			out.WriteString("  " + value.OneLine(line) + "\n")
		}
	}
	if c.Live && c.Program != "" {
		source := strings.NewReplacer("\r\n", "\n", "\t", "  ").Replace(strings.TrimSpace(c.Program))
		title := "This program runs live. Each of its calls is made at once, with no further question:"
		if c.Reading {
			title = "For this program:"
		}
		part(title, strings.Split(source, "\n"))
	}
	part("Changes:", c.changes())
	part("Sends exactly:", c.Calls)
	part("Nothing takes back:", c.Stays)
	part("Also:", c.Notes)
	if c.Alone {
		out.WriteString("\nIts program is no longer running. Only this part is made, up to its world.commit().\n")
	}
	return out.String()
}

// Line returns the card's id, summary and app, safe for a terminal.
func (c *Card) Line() string {
	line := c.ID + " · " + c.Summary
	if c.App != "" {
		line += " · " + c.App
	}
	return value.OneLine(line)
}

func (c *Card) changes() []string {
	var lines []string
	for _, o := range c.Objects {
		lines = append(lines, fmt.Sprintf("%s.%s %s:", o.Connector, o.Collection, o.Name))
		for _, line := range o.Diff {
			lines = append(lines, "  "+line)
		}
	}
	for _, d := range c.Direct {
		lines = append(lines, d.replacementLines()...)
	}
	return lines
}
