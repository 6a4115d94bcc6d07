package web

import (
	"testing"
	"time"

	"mcpdelta/engine/journal"
)

func TestBarsHoldEveryDayOnce(t *testing.T) {
	now := time.Date(2026, 10, 7, 23, 0, 0, 0, time.UTC)
	for _, tt := range []struct {
		days        int
		oldest      string
		bars, width int
	}{{7, "2026-10-01", 7, 1}, {30, "2026-10-05", 30, 1}, {0, "2026-10-06", 7, 1}, {0, "2025-10-07", 53, 7}} {
		gain := &journal.Gain{Days: tt.days}
		for i, day := range []string{tt.oldest, "2026-10-07", "2026-10-08"} { // the last is from a clock that was ahead
			share := journal.Share{Day: day}
			share.Measured.Calls, share.Modeled.SavedTokens = 1<<i, -10<<i
			gain.ByDay = append(gain.ByDay, share)
		}
		bars, width := barsOf(gain, now)
		var sum bar
		for _, s := range bars {
			sum.Calls, sum.Saved = sum.Calls+s.Calls, sum.Saved+s.Saved
		}
		if len(bars) != tt.bars || width != tt.width || bars[0].From > tt.oldest || bars[len(bars)-1].Calls != 6 || sum != (bar{Calls: 7, Saved: -70}) {
			t.Errorf("%+v: got width %d and %v", tt, width, bars)
		}
	}
}
