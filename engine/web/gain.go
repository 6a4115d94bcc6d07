package web

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"mcpdelta/engine/journal"
)

// A bar is one column of the charts: a day, or several.
type bar struct {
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
	for i, share := range gain.ByApp {
		gain.ByApp[i].App = cmp.Or(appTitle(share.App), "No app")
	}
	bars, width := barsOf(gain, time.Now())
	return struct {
		*journal.Gain
		Bars    []bar `json:"bars"`
		BarDays int   `json:"barDays"`
	}{gain, bars, width}, nil
}

// barsOf cuts the period into bars of width days, quiet ones included, the
// last of which ends today.
func barsOf(gain *journal.Gain, now time.Time) (bars []bar, width int) {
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
	bars = make([]bar, (days+width-1)/width)
	for i := range bars {
		bars[i].From = today.AddDate(0, 0, 1-(len(bars)-i)*width).Format(time.DateOnly)
	}
	for _, share := range gain.ByDay {
		in := &bars[len(bars)-1-age(share)/width]
		in.Calls += share.Measured.Calls
		in.Saved += share.Modeled.SavedTokens
	}
	return bars, width
}
