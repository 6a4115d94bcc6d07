package config

import (
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"mcpdelta/engine/value"
)

// ParseSpan reads a length of time as people type it: 30m, 1h30m, 90d, 2w. An
// upper-case M is refused, since it could mean months.
func ParseSpan(text string) (time.Duration, error) {
	plain := strings.NewReplacer("S", "s", "H", "h", "D", "d", "W", "w").Replace(strings.Join(strings.Fields(text), ""))
	span, err := str2duration.ParseDuration(plain)
	if err != nil || span < 0 {
		return 0, value.Problem{
			What: value.Literal(text) + " is not a length of time",
			Fix:  "give a number with s, m (minutes), h, d or w, such as 30m or 90d",
		}
	}
	return span, nil
}
