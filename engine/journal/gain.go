package journal

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"mcpdelta/gitstore"
)

// bytesPerToken is the usual rule of thumb. No model's tokenizer is run.
const bytesPerToken = 4

// The methods behind the figures, for whoever shows them.
const (
	TokenMethod = "Tokens are estimated at 1 for every 4 bytes."
	SavedMethod = "The calls and answers that your AI would have written and read itself, less the programs and answers that it did. " +
		"Each is counted once, though an AI reads it again on every later turn."
	ToolsMethod = "A ceiling: an app that loads tool definitions on demand loads fewer."
)

// Measured is what was counted as it happened.
type Measured struct {
	Programs     int `json:"programs"`
	Errors       int `json:"errors"`
	Shortcuts    int `json:"shortcuts"`
	Calls        int `json:"calls"`
	AnswerBytes  int `json:"answerBytes"`
	AnswerTokens int `json:"answerTokens"`
}

// Modeled estimates what would have happened without mcpdelta. It is never added to Measured.
type Modeled struct {
	ToolTokens     int `json:"toolTokens"`     // tool definitions that apps would have loaded
	OwnToolTokens  int `json:"ownToolTokens"`  // and those that they loaded instead
	DirectTokens   int `json:"directTokens"`   // calls and answers that the AI would have written and read
	ExchangeTokens int `json:"exchangeTokens"` // and what it did instead
	SavedTokens    int `json:"savedTokens"`    // DirectTokens less ExchangeTokens; it can be negative
}

// Figures are the gain of some entries.
type Figures struct {
	Measured Measured `json:"measured"`
	Modeled  Modeled  `json:"modeled"`
}

// A Share is the gain of one app, or of one day.
type Share struct {
	App string `json:"app,omitempty"`
	Day string `json:"day,omitempty"` // 2026-10-07, in UTC
	Figures
}

// Gain adds up a period.
type Gain struct {
	Days int `json:"days"` // 0 for since the beginning
	Figures
	ByApp  []Share           `json:"byApp"` // most calls first; entries with no app are under ""
	ByDay  []Share           `json:"byDay"` // oldest first; a day with nothing is left out
	Method map[string]string `json:"method"`
}

// Gain adds up the last days, today included, or everything if days is 0. Days are UTC's.
func (j *Journal) Gain(days int) (*Gain, error) {
	var since time.Time
	if days > 0 {
		since = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-min(days, 1<<20))
	}
	var total Stats
	byApp, byDay := map[string]Stats{}, map[string]Stats{}
	err := j.links("", func(_ *gitstore.Reader, l *link) (bool, error) {
		if !l.Time.Before(since) && l.Stats != (Stats{}) {
			total.Add(l.Stats)
			addTo(byApp, l.App, l.Stats)
			addTo(byDay, l.Time.UTC().Format(time.DateOnly), l.Stats)
		}
		// Entries can be a little out of order, but none is later than its commit, and commits are in order.
		return !l.commit.Committed.Before(since), nil
	})
	if err != nil {
		return nil, err
	}
	gain := &Gain{Days: days, Figures: total.figures(), ByApp: []Share{}, ByDay: []Share{}}
	gain.Method = map[string]string{"tokens": TokenMethod, "savedTokens": SavedMethod, "toolTokens": ToolsMethod}
	for _, app := range slices.Sorted(maps.Keys(byApp)) {
		gain.ByApp = append(gain.ByApp, Share{App: app, Figures: byApp[app].figures()})
	}
	slices.SortStableFunc(gain.ByApp, func(a, b Share) int { return cmp.Compare(b.Measured.Calls, a.Measured.Calls) })
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		gain.ByDay = append(gain.ByDay, Share{Day: day, Figures: byDay[day].figures()})
	}
	return gain, nil
}

func addTo(sums map[string]Stats, key string, stats Stats) {
	stats.Add(sums[key])
	sums[key] = stats
}

func (s Stats) figures() Figures {
	direct, exchange := tokens(s.DirectBytes), tokens(s.ExchangeBytes)
	return Figures{
		Measured{s.Programs, s.Errors, s.Shortcuts, s.Calls, s.AnswerBytes, tokens(s.AnswerBytes)},
		Modeled{tokens(s.ToolBytes), tokens(s.OwnToolBytes), direct, exchange, direct - exchange},
	}
}

func tokens(bytes int) int { return (bytes + bytesPerToken/2) / bytesPerToken }
