package connector

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// This file reads how long a connector asks to be left alone.

const span = `(\d+(?:\.\d+)?) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h)?`

var (
	// The unit may come before the number, as in "retry_after_ms": 250.
	waitText = regexp.MustCompile(`(?i)(?:retry[ _-]?(?:after|in|delay)|(?:try|available) again (?:in|after)|resets?[ _](?:in|after)|wait(?: for)?|back ?off(?: for)?)` +
		`[ _-]?(ms|millis\w*|sec\w*)?\W{0,4}(?:about |at least )?` + span + `(?:\s?(\d+(?:\.\d+)?) ?s)?(?:[^\w:-]|$)`)
	// spanAbroad is a wait in other languages. It is known by its unit alone, so only in a limit's words.
	spanAbroad = regexp.MustCompile(`(?i)(\d+(?:\.\d+)?) ?(?:secondes?|sekund|segundos?|second[io]\b|seconden|секунд|秒|초)`)
	momentText = regexp.MustCompile(`(?i)(?:retry[ _-]?(?:after|at)|again (?:at|after)|resets?(?:[ _]at)?|until)\W{1,4}` +
		`(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT|\d{10}\b)`)
)

// waitIn returns the wait that a failure's text asks for, or 0.
func waitIn(text string, now time.Time) time.Duration {
	if m := momentText.FindStringSubmatch(text); m != nil {
		return waitOf(m[1], now)
	}
	m := waitText.FindStringSubmatch(text)
	if abroad := spanAbroad.FindStringSubmatch(text); m == nil && abroad != nil && limitText.MatchString(text) {
		return durationOf(abroad[1], "s")
	} else if m == nil {
		return 0
	}
	return durationOf(m[2], m[1]+m[3]) + durationOf(m[4], "s")
}

func durationOf(number, unit string) time.Duration {
	const longest = 365 * 24 * time.Hour
	n, _ := strconv.ParseFloat(number, 64) // no number is no wait
	each := time.Second
	switch unit = strings.ToLower(unit); {
	case strings.HasPrefix(unit, "ms"), strings.HasPrefix(unit, "milli"):
		each = time.Millisecond
	case strings.HasPrefix(unit, "m"):
		each = time.Minute
	case strings.HasPrefix(unit, "h"):
		each = time.Hour
	}
	return time.Duration(min(n*float64(each), float64(longest)))
}

// waitAsked returns the wait that a response's headers ask for, or 0.
func waitAsked(header http.Header, now time.Time) time.Duration {
	if wait := waitOf(header.Get("Retry-After"), now); wait > 0 {
		return wait
	}
	for _, family := range []string{"RateLimit-", "X-RateLimit-"} {
		if header.Get(family+"Remaining") == "0" {
			return waitOf(header.Get(family+"Reset"), now)
		}
	}
	return 0
}

// waitOf reads a number of seconds, or a moment as a date or in Unix seconds.
func waitOf(text string, now time.Time) time.Duration {
	const unixFrom = 1e9
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		if n >= unixFrom {
			return max(time.Unix(int64(n), 0).Sub(now), 0)
		}
		return max(durationOf(text, "s"), 0)
	}
	for _, layout := range []string{http.TimeFormat, time.RFC3339} {
		if moment, err := time.Parse(layout, text); err == nil {
			return max(moment.Sub(now), 0)
		}
	}
	return 0
}
