package admin

import (
	"fmt"
	"strconv"
	"strings"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// A Gain is what was done in place of an AI over a period.
type Gain struct {
	*journal.Gain
	title func(app string) string
}

// Gain adds up a period: a number of days, "all" or "tout", or "" for 7 days.
// title gives an app's name as people know it.
func (h *History) Gain(period string, title func(app string) string) (*Gain, error) {
	days, err := strconv.Atoi(period)
	switch word := strings.ToLower(period); {
	case word == "":
		days = 7
	case word == "all" || word == "tout":
		days = 0
	case err != nil || days < 1:
		return nil, fmt.Errorf("%q is not a period → give a number of days from 1, or all", period)
	}
	gain, err := h.journal.Gain(days)
	if err != nil {
		return nil, err
	}
	return &Gain{gain, title}, nil
}

func (g *Gain) String() string {
	period := fmt.Sprintf("Last %d days", g.Days)
	switch g.Days {
	case 0:
		period = "Since the beginning"
	case 1:
		period = "Today (UTC)"
	}
	measured, modeled := g.Measured, g.Modeled
	saved := fmt.Sprintf("≈ %d", modeled.SavedTokens)
	if modeled.SavedTokens < 0 {
		saved = fmt.Sprintf("none; ≈ %d more were spent", -modeled.SavedTokens)
	}
	return strings.Join([]string{
		period + ", measured on this machine:",
		fmt.Sprintf("  Programs your AI ran through Delta MCP: %d (%d stopped on an error)", measured.Programs, measured.Errors),
		fmt.Sprintf("  Shortcuts run again without AI: %d", measured.Shortcuts),
		fmt.Sprintf("  Server calls made by Delta MCP: %d", measured.Calls),
		fmt.Sprintf("  Server answers read by Delta MCP: ≈ %d tokens (measured; this is not a saving)", measured.AnswerTokens),
		"  By app: " + g.byApp(),
		"",
		"Modeled (never added to what is measured):",
		fmt.Sprintf("  Tool definitions an app would load without Delta MCP: ≈ %d tokens (≈ %d with it)", modeled.ToolTokens, modeled.OwnToolTokens),
		"    " + journal.ToolsMethod,
		fmt.Sprintf("  Tokens saved: %s (≈ %d with direct calls, ≈ %d through Delta MCP)", saved, modeled.DirectTokens, modeled.ExchangeTokens),
		"    " + strings.ReplaceAll(journal.SavedMethod, ". ", ".\n    "),
		"",
		journal.TokenMethod,
	}, "\n")
}

func (g *Gain) byApp() string {
	var shares []string
	for _, share := range g.ByApp {
		name := "No app"
		if share.App != "" {
			name = value.OneLine(g.title(share.App))
		}
		shares = append(shares, fmt.Sprintf("%s %d calls", name, share.Measured.Calls))
	}
	if len(shares) == 0 {
		return "none"
	}
	return strings.Join(shares, " · ")
}
