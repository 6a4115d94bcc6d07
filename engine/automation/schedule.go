package automation

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A Schedule has one of its two fields set, as it was typed.
type Schedule struct {
	Every string `json:"every,omitempty"`
	Cron  string `json:"cron,omitempty"`
}

func (s Schedule) String() string {
	if s.Every != "" {
		return "every " + value.OneLine(s.Every)
	}
	return "cron " + value.OneLine(s.Cron)
}

// next returns the first time after now at which a run is due, in now's zone.
// An interval keeps step with the run that was due last, unless that is zero.
func (s Schedule) next(last, now time.Time) (time.Time, error) {
	switch {
	case (s.Every == "") == (s.Cron == ""):
		return time.Time{}, errors.New(`give one schedule: every, such as 1h, or cron, such as "0 9 * * 1-5"`)
	case s.Cron != "":
		return nextByCron(s.Cron, now)
	}
	every, err := config.ParseSpan(s.Every)
	switch {
	case err != nil:
		return time.Time{}, err
	case every < time.Second:
		return time.Time{}, fmt.Errorf("every %s is too often → give 1s or more", value.OneLine(s.Every))
	case last.IsZero():
		return now.Add(every), nil
	}
	return now.Add(every - now.Sub(last)%every), nil
}

// everyHour has the bits of a cron line's hours that are all set by a *.
const everyHour = 1<<24 - 1

// nextByCron reads the line on the wall clock. A time that daylight saving skips
// is due when the clock jumps, and one that it repeats is due once. A line that
// names no hour just goes on through both.
func nextByCron(line string, now time.Time) (time.Time, error) {
	spec, err := parseCron(line)
	if err != nil {
		return time.Time{}, err
	}
	for wall := spec.Next(wallClock(now)); !wall.IsZero(); wall = spec.Next(wall) {
		if spec.Hour&everyHour == everyHour {
			return spec.Next(now), nil
		}
		if at := whenClockShows(wall, now.Location()); at.After(now) {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("the cron line %s names a day that never comes", value.Literal(line))
}

// wallClock returns what a clock shows at t, as a time in UTC, where no hour is skipped or repeated.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func whenClockShows(wall time.Time, zone *time.Location) time.Time {
	at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	start, end := at.ZoneBounds()
	switch wallClock(at).Compare(wall) {
	case -1:
		return end
	case 1:
		return start
	}
	return at
}

// Cron also has Sunday as the last day of the week, which the library does not.
var (
	rangeToSunday = regexp.MustCompile(`(?i)\b([1-6]|mon|tue|wed|thu|fri|sat)-(7|sun)(,|$)`)
	loneSeven     = regexp.MustCompile(`(^|,)7(,|$)`)
)

func parseCron(line string) (*cron.SpecSchedule, error) {
	fields := strings.Fields(line)
	if len(fields) == 5 {
		fields[4] = rangeToSunday.ReplaceAllString(strings.Replace(fields[4], "0-7", "0-6", 1), "$1-6,0$3")
		fields[4] = loneSeven.ReplaceAllString(fields[4], "${1}0$2")
	}
	err := errors.New("times are local, and it cannot name a zone")
	if !strings.Contains(line, "TZ=") {
		var parsed cron.Schedule
		parsed, err = cron.ParseStandard(strings.Join(fields, " "))
		if spec, ok := parsed.(*cron.SpecSchedule); ok {
			return spec, nil
		} else if err == nil {
			err = errors.New("an interval is given as every")
		}
	}
	return nil, value.Problem{
		What: fmt.Sprintf("%s is not a cron line: %s", value.Literal(line), value.OneLine(err.Error())),
		Fix:  `give minute, hour, day, month and weekday, such as "0 9 * * 1-5"`,
	}
}
