package automation

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

// dueTimes ticks each minute from a local time on, and returns when a run was due.
func dueTimes(t *testing.T, s Schedule, zone, from string, length time.Duration) string {
	t.Helper()
	location, err := time.LoadLocation(zone)
	must(t, err)
	start, err := time.ParseInLocation("2006-01-02 15:04", from, location)
	must(t, err)
	next, err := s.next(time.Time{}, start)
	must(t, err)
	var times []string
	for now := start.Add(7 * time.Second); now.Before(start.Add(length)); now = now.Add(time.Minute) {
		if now.Before(next) {
			continue
		}
		times = append(times, now.Format("Mon 15:04-07"))
		next, err = s.next(next, now)
		must(t, err)
	}
	return strings.Join(times, ", ")
}

func TestARunIsDueOnceAcrossDaylightSaving(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		schedule   Schedule
		zone, from string
		length     time.Duration
		want       string
	}{
		{Schedule{Cron: "30 2 * * *"}, "America/New_York", "2027-03-13 00:00", 3 * day, "Sat 02:30-05, Sun 03:00-04, Mon 02:30-04"},
		{Schedule{Cron: "30 2 * * *"}, "Europe/Berlin", "2027-03-27 00:00", 3 * day, "Sat 02:30+01, Sun 03:00+02, Mon 02:30+02"},
		{Schedule{Cron: "0,30 2,3 * * *"}, "Europe/Berlin", "2027-03-28 00:00", day / 2, "Sun 03:00+02, Sun 03:30+02"},
		{Schedule{Cron: "30 1 * * *"}, "America/New_York", "2027-11-06 00:00", 3 * day, "Sat 01:30-04, Sun 01:30-04, Mon 01:30-05"},
		{Schedule{Cron: "30 2 * * *"}, "Europe/Berlin", "2027-10-30 00:00", 3 * day, "Sat 02:30+02, Sun 02:30+01, Mon 02:30+01"},
		{Schedule{Cron: "@daily"}, "America/Santiago", "2026-09-05 12:00", 2 * day, "Sun 01:00-03, Mon 00:00-03"},
		{Schedule{Cron: "0 * * * *"}, "America/New_York", "2027-11-07 00:30", 3 * time.Hour, "Sun 01:00-04, Sun 01:00-05, Sun 02:00-05"},
		{Schedule{Every: "1h"}, "Europe/Berlin", "2027-03-28 00:10", 3*time.Hour + time.Minute, "Sun 01:10+01, Sun 03:10+02, Sun 04:10+02"},
		{Schedule{Cron: "0 9 * * 1-5"}, "Asia/Tokyo", "2027-01-08 00:00", 4 * day, "Fri 09:00+09, Mon 09:00+09"},
		{Schedule{Cron: " 0  9 * * 6-7 "}, "UTC", "2027-01-04 00:00", 7 * day, "Sat 09:00+00, Sun 09:00+00"},
		{Schedule{Cron: "0 9 * * 2,7"}, "UTC", "2027-01-04 00:00", 7 * day, "Tue 09:00+00, Sun 09:00+00"},
		{Schedule{Cron: "0 9 * * SAT-SUN"}, "UTC", "2027-01-04 00:00", 7 * day, "Sat 09:00+00, Sun 09:00+00"},
	} {
		if got := dueTimes(t, c.schedule, c.zone, c.from, c.length); got != c.want {
			t.Errorf("%v in %s:\n got %s\nwant %s", c.schedule, c.zone, got, c.want)
		}
	}
}

func TestABadScheduleSaysWhy(t *testing.T) {
	for want, s := range map[string]Schedule{
		"give one schedule":    {},
		"not a length of time": {Every: "hourly"},
		"too often":            {Every: "0s"},
		"expected exactly 5":   {Cron: "0 9 * *"},
		"above maximum":        {Cron: "0 24 * * *"},
		"never comes":          {Cron: "0 9 30 2 *"},
		"cannot name a zone":   {Cron: "TZ=UTC"},
		"given as every":       {Cron: "@every 1h"},
	} {
		_, err := s.next(time.Time{}, time.Now())
		wantIn(t, fmt.Sprint(err), want)
	}
}
