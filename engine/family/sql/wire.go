package sql

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/value"
)

// Servers answer rows as JSON, as Python's repr or as a table, round big numbers,
// turn times into their own zone, and cut long lists. So the database itself
// encodes all the rows as one word of letters and digits, which survives all that:
//
//	NONCE q ROWS q LENGTH q BODY q
//
// In the body a value is a letter (n null, t text, i number, x bytes) and its
// bytes in hex, and z ends a row. A word that was cut is read on from where it ends.

const (
	// maxRows is how many rows of one call are copied, and how many one read gives.
	maxRows = 10_000
	// maxBody bounds the letters of one read, which are two for each byte.
	maxBody = 128 << 20
	// piece is the most letters that one answer is asked for, and smallPiece what is asked of a server that gave none.
	piece, smallPiece = 4 << 20, 8 << 10
	maxPieces         = 300
)

var (
	errTooMany  = errors.New("it has more than 10,000 rows")
	errTooLarge = errors.New("its rows are too large to read")
	errNoRows   = errors.New("the connector's answer to a query does not show its rows")
)

// A cell is one value as the database encoded it.
type cell struct {
	class byte
	data  string
}

// wrap returns the query that gives a part of the word for some rows. cells encodes each column of "found".
func (d *dialect) wrap(rows string, cells []string, nonce string, limit, from, size int) string {
	lines := fmt.Sprintf("SELECT %s AS line FROM (%s) AS found LIMIT %d", d.join(append(cells, "'z'")...), rows, limit+1)
	part := fmt.Sprintf("CASE WHEN n > %d THEN '' ELSE substr(body, %d, %d) END", limit, from+1, size)
	word := d.join("'"+nonce+"q'", "n", "'q'", "length(body)", "'q'", part, "'q'")
	return fmt.Sprintf("SELECT %s AS word FROM (SELECT count(*) AS n, coalesce(%s, '') AS body FROM (%s) AS encoded) AS gathered", word, d.gather, lines)
}

// A word is what one answer holds of it.
type word struct {
	rows, length int
	part         string
}

var wordStart = regexp.MustCompile(`^(\d+)q(\d+)q`)

// wordIn finds the longest word in an answer, which may also repeat the query.
func wordIn(answer *connector.Answer, nonce string) (best word, ok bool) {
	for _, text := range strings.Split(shownBy(answer), nonce+"q")[1:] {
		head := wordStart.FindStringSubmatch(text)
		if head == nil {
			continue
		}
		text = text[len(head[0]):]
		part := text[:len(text)-len(strings.TrimLeft(text, "0123456789abcdefABCDEFntixz"))]
		if !strings.HasPrefix(text[len(part):], "q") {
			part = part[:max(0, len(part)-8)] // its last letters may be those of "truncated"
		}
		if !ok || len(part) > len(best.part) {
			best.rows, _ = strconv.Atoi(head[1])
			best.length, _ = strconv.Atoi(head[2])
			best.part, ok = part, true
		}
	}
	return best, ok
}

func shownBy(answer *connector.Answer) string {
	if answer.Structured == nil {
		return answer.Text
	}
	return answer.Text + "\n" + value.Text(answer.Structured)
}

// fetch returns the cells of a query's rows, through ask.
func (d *dialect) fetch(ask func(sql string) (*connector.Answer, error), rows string, cells []string, limit int) ([][]cell, error) {
	var body strings.Builder
	var first word
	size := piece
	for range maxPieces {
		nonce := fmt.Sprintf("w%08d", rand.IntN(1e8)) // which also gets past a server's cache
		answer, err := ask(d.wrap(rows, cells, nonce, limit, body.Len(), size))
		if err != nil {
			return nil, err
		}
		got, ok := wordIn(answer, nonce)
		if body.Len() == 0 {
			first = got
		}
		switch {
		case !ok && size > smallPiece:
			size = smallPiece
			continue
		case !ok:
			return nil, errNoRows
		case got.rows > limit:
			return nil, errTooMany
		case got.rows != first.rows || got.length != first.length:
			return nil, errors.New("its rows changed while they were read")
		case got.length > min(maxBody, len(first.part)*maxPieces):
			return nil, errTooLarge
		}
		body.WriteString(got.part)
		if body.Len() >= got.length {
			return decode(body.String(), got.rows, len(cells))
		}
	}
	return nil, errTooLarge
}

func decode(body string, count, width int) ([][]cell, error) {
	rows := make([][]cell, 0, count)
	for line := range strings.SplitSeq(body, "z") {
		if line == "" {
			continue
		}
		row := make([]cell, 0, width)
		for line != "" {
			end := strings.IndexAny(line[1:], "ntix") + 1
			if end == 0 {
				end = len(line)
			}
			data, err := hex.DecodeString(line[1:end])
			if err != nil {
				return nil, errNoRows
			}
			row, line = append(row, cell{line[0], string(data)}), line[end:]
		}
		if len(row) != width {
			return nil, errNoRows
		}
		rows = append(rows, row)
	}
	if len(rows) != count || count > 0 && !strings.HasSuffix(body, "z") {
		return nil, errNoRows
	}
	return rows, nil
}
