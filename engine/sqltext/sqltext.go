// Package sqltext reads and writes SQL as text. It does no I/O.
//
// It answers two questions. Judge says whether a text provably only reads, in
// whichever database gets it. Dialect.Parse says which rows a text may change.
//
// It is a strict recogniser and no parser: it knows the outline of a few
// statements, keeps their expressions as text for the database to evaluate, and
// calls all else opaque. The parsers that need no cgo each know one dialect, and
// the database behind a tool is not known when a call is judged.
package sqltext

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Dialect is one database's SQL.
type Dialect string

// The dialects that Parse knows.
const (
	SQLite   Dialect = "SQLite"
	Postgres Dialect = "PostgreSQL"
	MySQL    Dialect = "MySQL"
)

// Name returns a name, or the parts of a qualified one, quoted.
func (d Dialect) Name(parts ...string) string {
	// SQLite takes a name in double quotes for a text if no column has it.
	quote := "`"
	if d == Postgres {
		quote = `"`
	}
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = quote + strings.ReplaceAll(part, quote, quote+quote) + quote
	}
	return strings.Join(quoted, ".")
}

// Text returns the literal of a text. It means the same under any setting of the
// database, and has no semicolon, at which some servers cut a statement or refuse it.
func (d Dialect) Text(text string) string {
	if utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\\;") {
		return d.Open(text)
	}
	switch d {
	case SQLite:
		return "CAST(" + d.Blob([]byte(text)) + " AS TEXT)"
	case MySQL:
		return "_utf8mb4 " + d.Blob([]byte(text))
	}
	var octal strings.Builder
	for _, b := range []byte(text) {
		if b == 0 || b == '\\' || b == ';' || b == '\'' {
			fmt.Fprintf(&octal, `\%03o`, b)
		} else {
			octal.WriteByte(b)
		}
	}
	return "E'" + octal.String() + "'"
}

// Blob returns the literal of some bytes.
func (d Dialect) Blob(data []byte) string {
	if d == Postgres {
		return "decode('" + hex.EncodeToString(data) + "', 'hex')"
	}
	return "X'" + hex.EncodeToString(data) + "'"
}
