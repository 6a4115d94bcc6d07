package mcpserver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	pagePrefix = "more:"
	pageNote   = 200      // room for the line that names the next page
	keptBytes  = 32 << 20 // of cut text, besides the newest
	errorBytes = 10000    // Claude Code drops the middle of a longer error
)

// A shelf keeps what was cut from answers, so that delta_read can page it.
// The page more:3.2 is the second of the third text.
type shelf struct {
	mu    sync.Mutex
	first int        // the number of texts[0], less one
	texts [][]string // each in pages
}

// fit returns parts joined, in about limit bytes. The longest parts lose their
// middles first, so a huge returned value never hides what was changed, and a
// long list of changes keeps its last lines, which say how to undo them.
func (s *shelf) fit(limit int, parts ...string) string {
	share := limit
	for i, part := range slices.SortedFunc(slices.Values(parts), func(a, b string) int { return len(a) - len(b) }) {
		if share = limit / (len(parts) - i); len(part) > share {
			break
		}
		limit -= len(part)
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(s.cut(part, max(share, 4*pageNote)))
	}
	return text.String()
}

func (s *shelf) cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	size -= pageNote
	head, tail := text[:breakBefore(text, size-size/8)], ""
	if at := strings.IndexByte(text[len(text)-size/8:], '\n'); at >= 0 {
		tail = text[len(text)-size/8+at+1:]
	}
	middle := text[len(head) : len(text)-len(tail)]
	number, pages := s.keep(middle)
	return fmt.Sprintf("%s\n[Cut: %d more bytes, in %d page(s). Return less, or read on: %s]\n%s",
		strings.TrimSuffix(head, "\n"), len(middle), pages, pageCall(number, 1), tail)
}

// pageBytes keeps a page under the smallest answer that any app takes.
const pageBytes = 8000 - pageNote

func (s *shelf) keep(text string) (number, count int) {
	var pages []string
	for rest := text; rest != ""; {
		at := breakBefore(rest, pageBytes)
		pages, rest = append(pages, rest[:at]), rest[at:]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := 0
	for i, older := range slices.Backward(s.texts) {
		if kept += len(older) * pageBytes; kept > keptBytes {
			s.texts, s.first = slices.Delete(s.texts, 0, i+1), s.first+i+1
			break
		}
	}
	s.texts = append(s.texts, pages)
	return s.first + len(s.texts), len(pages)
}

// page returns the page that ref names.
func (s *shelf) page(ref string) (string, error) {
	first, second, _ := strings.Cut(strings.TrimPrefix(ref, pagePrefix), ".")
	number, _ := strconv.Atoi(first) // 0 is no text
	page, _ := strconv.Atoi(second)
	s.mu.Lock()
	defer s.mu.Unlock()
	if number <= s.first || number > s.first+len(s.texts) {
		return "", fmt.Errorf("%s is not kept any more → read it again, asking for less", ref)
	}
	pages := s.texts[number-s.first-1]
	switch {
	case page < 1 || page > len(pages):
		return "", fmt.Errorf("no page %s → the pages are %s%d.1 to %[2]s%[3]d.%d", ref, pagePrefix, number, len(pages))
	case page < len(pages):
		return fmt.Sprintf("%s\n[Page %d of %d. Next: %s]", pages[page-1], page, len(pages), pageCall(number, page+1)), nil
	}
	return pages[page-1], nil
}

func pageCall(number, page int) string {
	return fmt.Sprintf(`delta_read { "refs": ["%s%d.%d"] }`, pagePrefix, number, page)
}

// breakBefore returns where to part text at or before size: after a line if one
// ends near there, else between two characters.
func breakBefore(text string, size int) int {
	if len(text) <= size {
		return len(text)
	}
	if at := strings.LastIndexByte(text[:size], '\n'); at >= size*3/4 {
		return at + 1
	}
	for back := 0; back < utf8.UTFMax && !utf8.RuneStart(text[size]); back++ {
		size--
	}
	return size
}
