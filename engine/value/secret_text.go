package value

import (
	"regexp"
	"strings"
)

// A span is the place of a secret in a text.
type span struct{ start, end int }

// declared appends the places where text says by itself that it holds a secret.
// It runs on every stored string, so it looks closely only at ':', '=' and long words.
func (s *Secrets) declared(text string, found []span) []span {
	for i := range len(text) {
		if text[i] != ':' && text[i] != '=' {
			continue
		}
		var at span
		if strings.HasPrefix(text[i:], "://") {
			at = urlPassword(text, i+len("://"))
		} else if name := nameBefore(text, i); name.end > name.start && s.Field(text[name.start:name.end]) {
			at = assigned(text, name, i)
		}
		if at.end > at.start && !strings.Contains(text[at.start:at.end], maskOpen) {
			found = append(found, at)
		}
	}
	return tokens(text, privateKeys(text, found))
}

// nameBefore finds the name that the sign at text[sign] gives a value to, in
// t.name =, "name":, \"name\": or t["name"] =.
func nameBefore(text string, sign int) span {
	end := sign
	for end > 0 && sign-end < 4 && strings.IndexByte(" \"'\\]", text[end-1]) >= 0 {
		end--
	}
	start := end
	for start > 0 && (isAlnum(text[start-1]) || text[start-1] == '_' || text[start-1] == '-') {
		start--
	}
	if start > 0 && start < end && text[start-1] == '\\' { // the n of \n
		start++
	}
	return span{start, end}
}

// assigned finds the value given to a secret name. A bare word counts only
// where it cannot be code: in a header, a query, a flag or an environment variable.
func assigned(text string, name span, sign int) span {
	start := sign + 1
	for start < len(text) && (text[start] == ' ' || text[start] == '=' && start < sign+3) {
		start++
	}
	for _, quote := range []string{`"`, `'`, "`", `\"`} {
		if strings.HasPrefix(text[start:], quote) {
			if inTernary(text, name, sign) {
				return span{}
			}
			return quoted(text, start+len(quote), quote)
		}
	}
	if scheme := authScheme(text[start:]); scheme > 0 {
		return bareWord(text, start+scheme)
	}
	word := text[name.start:name.end]
	inQuery := name.start > 0 && (text[name.start-1] == '?' || text[name.start-1] == '&')
	if text[sign] == '=' && name.end == sign && start == sign+1 && (inQuery || word[0] == '-' || word == strings.ToUpper(word)) {
		return bareWord(text, start)
	}
	return span{}
}

// inTernary recognises ok ? token : "none", whose colon assigns nothing.
func inTernary(text string, name span, sign int) bool {
	return text[sign] == ':' && text[sign-1] == ' ' && strings.Contains(text[max(0, name.start-40):name.start], "? ")
}

// quoted finds the inside of a one-line literal. A template, or the start of a
// concatenation such as "Bearer " + token, holds no secret of its own.
func quoted(text string, start int, quote string) span {
	for end := start; end < len(text) && text[end] != '\n'; end++ {
		switch {
		case strings.HasPrefix(text[end:], "${"):
			return span{}
		case strings.HasPrefix(text[end:], quote):
			if inside := strings.TrimSpace(text[start:end]); strings.HasPrefix(inside, "+") && strings.HasSuffix(inside, "+") { // "password: " + p + "…"
				return span{}
			}
			return span{start + authScheme(text[start:end]), end}
		case text[end] == '\\':
			end++
		}
	}
	return span{}
}

func bareWord(text string, start int) span {
	end := start
	for end < len(text) && text[end] > ' ' && strings.IndexByte("\"'`\\&;,<>(){}", text[end]) < 0 {
		end++
	}
	if end > start && text[start] == '$' { // a variable
		return span{}
	}
	return span{start, end}
}

// authScheme returns the length of a leading "Bearer ", or its like, or 0.
func authScheme(text string) int {
	for _, scheme := range []string{"bearer ", "basic ", "token "} {
		if hasPrefixFold(text, scheme) {
			return len(scheme)
		}
	}
	return 0
}

// urlPassword finds the password in the user:password@host that starts at text[start].
func urlPassword(text string, start int) span {
	authority := text[start:]
	if end := strings.IndexAny(authority, "/?# \t\r\n\"'`\\,"); end >= 0 {
		authority = authority[:end]
	}
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || at < colon || authority[colon+1] == '$' {
		return span{}
	}
	return span{start + colon + 1, start + at}
}

var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)-----END `)

func privateKeys(text string, found []span) []span {
	if strings.Contains(text, "PRIVATE KEY") {
		for _, match := range privateKey.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, span{match[2], match[3]})
		}
	}
	return found
}
