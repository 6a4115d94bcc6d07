package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Marshal returns v as compact JSON.
func Marshal(v any) []byte { return (&encoder{}).value(nil, v, 0) }

// Pretty returns v as JSON indented by two spaces, with a final newline.
func Pretty(v any) []byte { return append((&encoder{indent: true}).value(nil, v, 0), '\n') }

// Literal returns v on one line as a program would write it: { id: "T-1", labels: ["late"] }.
func Literal(v any) string { return string((&encoder{literal: true}).value(nil, v, 0)) }

// Identifier reports whether name can follow a dot in a program.
func Identifier(name string) bool {
	for i, r := range name {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

type encoder struct {
	indent    bool // a member to a line
	literal   bool // bare keys, and spaces
	canonical bool // sorted keys, and one spelling for each number
}

func (e *encoder) value(out []byte, v any, depth int) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, v)
	case Number:
		if e.canonical {
			return append(out, v.canonical()...)
		}
		return append(out, v...)
	case string:
		return appendString(out, v)
	case []any:
		if len(v) == 0 {
			return append(out, "[]"...)
		}
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = e.value(e.gap(out, depth+1, i > 0), item, depth+1)
		}
		return append(e.gap(out, depth, false), ']')
	case *Object:
		return e.object(out, v, depth)
	}
	panic(fmt.Sprintf("value: %T is not a JSON value", v))
}

func (e *encoder) object(out []byte, o *Object, depth int) []byte {
	if o == nil {
		return append(out, "null"...)
	}
	if o.Len() == 0 {
		return append(out, "{}"...)
	}
	members := o.members
	if e.canonical {
		members = slices.Clone(members)
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	}
	out = append(out, '{')
	for i, m := range members {
		if i > 0 {
			out = append(out, ',')
		}
		out = e.gap(out, depth+1, true)
		if e.literal && Identifier(m.key) {
			out = append(out, m.key...)
		} else {
			out = appendString(out, m.key)
		}
		out = append(out, ':')
		if e.indent || e.literal {
			out = append(out, ' ')
		}
		out = e.value(out, m.value, depth+1)
	}
	return append(e.gap(out, depth, true), '}')
}

// gap writes the white space before a member or a closing bracket.
func (e *encoder) gap(out []byte, depth int, spaced bool) []byte {
	switch {
	case e.indent:
		return append(append(out, '\n'), strings.Repeat("  ", depth)...)
	case e.literal && spaced:
		return append(out, ' ')
	}
	return out
}

// appendString escapes what JSON requires, and every other control character
// or line separator, so that the text is one line and safe on a terminal.
func appendString(out []byte, s string) []byte {
	out = append(slices.Grow(out, len(s)+2), '"')
	for i := 0; i < len(s); {
		if plain := plainBytes(s[i:]); plain > 0 {
			out = append(out, s[i:i+plain]...)
			i += plain
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		short := strings.IndexRune("\"\\\n\r\t", r)
		switch {
		case short >= 0:
			out = append(out, '\\', `"\nrt`[short])
		case size == 1 && s[i] == 0xED && i+2 < len(s) && s[i+1]&0xE0 == 0xA0 && s[i+2]&0xC0 == 0x80:
			size = 3
			out = fmt.Appendf(out, `\u%04x`, 0xD000|rune(s[i+1]&0x3F)<<6|rune(s[i+2]&0x3F))
		case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
		i += size
	}
	return append(out, '"')
}

// plainBytes counts the bytes at the start of s that stand for themselves.
func plainBytes(s string) int {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c >= 0x7F || c == '"' || c == '\\' {
			return i
		}
	}
	return len(s)
}
