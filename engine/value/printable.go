package value

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unprintable reports whether r could move the cursor, restyle a terminal or
// reorder the text around it.
func unprintable(r rune) bool {
	return r != '\n' && r != '\t' && unicode.IsControl(r) || r == '\u2028' || r == '\u2029' ||
		r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Printable returns text, which may come from a connector, as it is safe to
// show on a terminal. Newlines and tabs stay. Other such characters are written
// as JSON does, so that JSON stays valid and equal.
func Printable(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n")
	if !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var out []byte
	for _, r := range text {
		if unprintable(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

var lineBreaks = strings.NewReplacer("\n", " ", "\t", " ")

// OneLine is Printable for a text that must not start a line of its own.
func OneLine(text string) string { return lineBreaks.Replace(Printable(text)) }

// Shorten cuts text to at most limit bytes, between two characters, and ends it with "…".
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return head(text, limit) + "…"
}

// Clip is Shorten, and also says how much is left out.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := head(text, limit)
	return fmt.Sprintf("%s… (%d more bytes)", kept, len(text)-len(kept))
}

func head(text string, limit int) string {
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
