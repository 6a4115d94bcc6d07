package web

import (
	"net/http"
	"strconv"
	"time"

	"mcpdelta/engine/journal"
)

// A span is one bar of the charts: a day, or several.
type span struct {
	From  string `json:"from"`
	Calls int    `json:"calls"`
	Saved int    `json:"saved"`
}

func (s *site) gain(r *http.Request) (any, error) {
	days, _ := strconv.Atoi(r.FormValue("days")) // anything else means all
	gain, err := s.engine.Journal.Gain(max(days, 0))
	if err != nil {
		return nil, err
	}
	spans, width := spansOf(gain, time.Now())
	return struct {
		*journal.Gain
		Spans    []span `json:"spans"`
		SpanDays int    `json:"spanDays"`
	}{gain, spans, width}, nil
}

// spansOf cuts the period into spans of width days, quiet ones included, the
// last of which ends today.
func spansOf(gain *journal.Gain, now time.Time) (spans []span, width int) {
	const day, fewest, most = 24 * time.Hour, 7, 60
	today := now.UTC().Truncate(day)
	age := func(share journal.Share) int {
		date, _ := time.Parse(time.DateOnly, share.Day) // the journal wrote it so
		return max(0, int(today.Sub(date)/day))
	}
	days := max(gain.Days, fewest)
	if len(gain.ByDay) > 0 {
		days = max(days, age(gain.ByDay[0])+1)
	}
	width = (days + most - 1) / most
	spans = make([]span, (days+width-1)/width)
	for i := range spans {
		spans[i].From = today.AddDate(0, 0, 1-(len(spans)-i)*width).Format(time.DateOnly)
	}
	for _, share := range gain.ByDay {
		in := &spans[len(spans)-1-age(share)/width]
		in.Calls += share.Measured.Calls
		in.Saved += share.Modeled.SavedTokens
	}
	return spans, width
}
