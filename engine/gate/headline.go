package gate

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// lineWidth is what an AI app's dialog shows of a line in a terminal of 80 columns.
const lineWidth = 72

// Question returns the card for an AI app's dialog. Some apps show only two
// lines of it, so the first says what changes and the second what cannot be taken back.
func (c *Card) Question(limit int) string {
	return c.whatChanges() + "\n" + c.whatStays() + "\n" + c.Text(limit)
}

// WholePlan says how to see all of the card.
func (c *Card) WholePlan() string { return "Whole plan: mcpdelta approve " + c.ID }

// A deed is one kind of change, and the things that it is done to.
type deed struct {
	verb, noun string
	names      []string
}

// deeds groups a card's changes, the gravest first.
func (c *Card) deeds() (deeds []*deed) {
	add := func(verb, noun, name string) {
		i := slices.IndexFunc(deeds, func(d *deed) bool { return d.verb == verb && d.noun == noun })
		if i < 0 {
			i, deeds = len(deeds), append(deeds, &deed{verb: verb, noun: noun})
		}
		deeds[i].names = append(deeds[i].names, name)
	}
	for _, tool := range c.Tools {
		add("call", tool, "")
	}
	for _, o := range c.Objects {
		switch {
		case o.After == nil:
			add("delete", o.Collection, o.Name)
		case o.Before == nil:
			add("create", o.Collection, "")
		default:
			add("change", o.Collection, o.Name)
		}
	}
	gravity := []string{"delete", "call", "change", "create"}
	slices.SortStableFunc(deeds, func(a, b *deed) int { return slices.Index(gravity, a.verb) - slices.Index(gravity, b.verb) })
	return deeds
}

func (d *deed) words(named bool) string {
	switch {
	case named && d.names[0] != "":
		return d.verb + " " + d.noun + " " + strings.Join(d.names, ", ")
	case len(d.names) == 1:
		return d.verb + " " + d.noun
	}
	return fmt.Sprintf("%s %d × %s", d.verb, len(d.names), d.noun)
}

// whatChanges names the objects as far as the line has room, and counts the others.
func (c *Card) whatChanges() string {
	deeds := c.deeds()
	if len(deeds) == 0 {
		return shorten(value.OneLine("Run "+c.Summary+": "+c.Reason), lineWidth)
	}
	var parts []string
	for named := len(deeds); named >= 0; named-- {
		parts = nil
		for i, d := range deeds {
			parts = append(parts, d.words(i < named))
		}
		if len(strings.Join(parts, "; ")) <= lineWidth {
			break
		}
	}
	line := firstOf(parts, lineWidth)
	return strings.ToUpper(line[:1]) + line[1:]
}

func (c *Card) whatStays() string {
	const lead = "Cannot be taken back: "
	switch {
	case c.Reading:
		return "It only reads."
	case c.Live:
		return lead + "what it does with no further question"
	case len(c.Stays) == 0:
		return "All of it can be undone."
	}
	return lead + firstOf(c.Stays, lineWidth-len(lead))
}

// firstOf joins as many parts as fit in width, at least the start of one, and counts the rest.
func firstOf(parts []string, width int) string {
	for shown := min(len(parts), width); ; shown-- {
		line, rest := value.OneLine(strings.Join(parts[:shown], "; ")), ""
		if shown < len(parts) {
			rest = fmt.Sprintf("; %d more", len(parts)-shown)
		}
		if shown == 1 || len(line+rest) <= width {
			return shorten(line, width-len(rest)) + rest
		}
	}
}

func shorten(line string, width int) string {
	if letters := []rune(line); len(letters) > width {
		return string(letters[:width-1]) + "…"
	}
	return line
}
