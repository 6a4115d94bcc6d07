package document

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A value is spelled in one of these ways, and read by its slot's schema:
//
//	late  5  yes  null     bare
//	"a \"b\"\n"            quoted, as in JSON
//	a,"b c"                a list; one item is a list where only lists fit
//	[] {"a":1}             JSON
//	("5")                  JSON that the schema must not reinterpret

// spell returns the shortest spelling of v that reads back as v.
func (s *slot) spell(v any, quoted bool) string {
	text, plain := spellScalar(v, quoted)
	if list, ok := v.([]any); ok && len(list) > 0 && !quoted {
		items := make([]string, len(list))
		plain = true
		for i := 0; plain && i < len(list); i++ {
			items[i], plain = spellScalar(list[i], false)
		}
		text = strings.Join(items, ",")
	}
	if plain {
		sc := scanner{text: text}
		if back, problem := sc.value(s); problem == nil && value.Equal(back, v) {
			return text
		}
	}
	switch v.(type) {
	case []any, *value.Object:
		return string(value.Marshal(v))
	}
	return "(" + string(value.Marshal(v)) + ")"
}

func spellScalar(v any, quoted bool) (string, bool) {
	switch v := v.(type) {
	case nil:
		return "null", true
	case bool:
		if v {
			return "yes", true
		}
		return "no", true
	case value.Number:
		return string(v), true
	case string:
		if !quoted && isWord(v) && (atom{text: v}).as(nil) == any(v) {
			return v, true
		}
		return quote(v), true
	}
	return "", false
}

func quote(text string) string { return string(value.Marshal(text)) }

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.@+", r)
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isWordRune(r) })
}

// An atom is a scalar as it was written.
type atom struct {
	text   string
	quoted bool
}

// as reads the atom as the schema wants it. Where several types fit, a quoted
// atom is a string and a bare one is what it looks like.
func (a atom) as(schema *catalog.Schema) any {
	if a.quoted && schema.Allows("string") {
		return a.text
	}
	word := a.text
	if !schema.Allows("string") {
		word = strings.ToLower(word) // True can be nothing else here
	}
	switch word {
	case "":
		return ""
	case "null":
		if !a.quoted {
			return nil
		}
	case "yes", "true", "no", "false":
		if schema.Allows("boolean") {
			return word == "yes" || word == "true"
		}
	}
	first, last := a.text[0], a.text[len(a.text)-1]
	looksNumeric := (first == '-' || isDigit(first)) && isDigit(last)
	if looksNumeric && schema.Allows("number") && json.Valid([]byte(a.text)) {
		return value.Number(a.text)
	}
	return a.text
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// A scanner reads one line from left to right.
type scanner struct {
	text string
	at   int
}

func (sc *scanner) rest() string { return sc.text[sc.at:] }

// more skips white space, and reports whether anything follows.
func (sc *scanner) more() bool {
	sc.at = len(sc.text) - len(strings.TrimLeftFunc(sc.rest(), unicode.IsSpace))
	return sc.at < len(sc.text)
}

func (sc *scanner) skip(prefix string) bool {
	found := strings.HasPrefix(sc.rest(), prefix)
	if found {
		sc.at += len(prefix)
	}
	return found
}

func (sc *scanner) until(stop func(rune) bool) string {
	rest := sc.rest()
	if end := strings.IndexFunc(rest, stop); end >= 0 {
		rest = rest[:end]
	}
	sc.at += len(rest)
	return rest
}

func (sc *scanner) word() string { return sc.until(func(r rune) bool { return !isWordRune(r) }) }

func (sc *scanner) atSpace() bool {
	r, size := utf8.DecodeRuneInString(sc.rest())
	return size == 0 || unicode.IsSpace(r)
}

func (sc *scanner) atQuote() bool {
	return sc.at < len(sc.text) && (sc.text[sc.at] == '"' || sc.text[sc.at] == '\'')
}

// label reads the key= of an option, if one comes next.
func (sc *scanner) label() (string, bool) {
	start := sc.at
	name := sc.word()
	found := name != ""
	if !found && sc.atQuote() {
		a, problem := sc.quoted()
		name, found = a.text, problem == nil
	}
	if found && sc.skip("=") {
		return name, true
	}
	sc.at = start
	return "", false
}

// value reads a value for s, up to the space or colon that ends it.
func (sc *scanner) value(s *slot) (v any, problem *value.Problem) {
	switch {
	case sc.skip("("):
		var ok bool
		if v, ok = sc.json(); !ok || !sc.skip(")") {
			problem = &value.Problem{What: "a value starts with (", Fix: "put it in double quotes"}
		}
	case strings.HasPrefix(sc.rest(), "{"), strings.HasPrefix(sc.rest(), "["):
		v, problem = sc.bracketed(s)
	default:
		v, problem = sc.items(s, "")
	}
	if problem == nil && !sc.atSpace() && sc.text[sc.at] != ':' {
		problem = &value.Problem{What: "« " + excerpt(sc.rest()) + " » is stuck to the value before it", Fix: `write \" for a quote inside quotes, and a space between values`}
	}
	return v, problem
}

func (sc *scanner) json() (any, bool) {
	var raw json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(sc.rest()))
	if decoder.Decode(&raw) != nil {
		return nil, false
	}
	v, err := value.Parse(raw)
	if err == nil {
		sc.at += int(decoder.InputOffset())
	}
	return v, err == nil
}

// bracketed reads JSON, or a list in brackets whose items are not all JSON.
func (sc *scanner) bracketed(s *slot) (any, *value.Problem) {
	if v, ok := sc.json(); ok {
		return v, nil
	}
	if s.list && sc.skip("[") && sc.more() {
		if v, problem := sc.items(s, "]"); problem == nil && sc.more() && sc.skip("]") {
			return v, nil
		}
	}
	return nil, &value.Problem{What: "a value in brackets or braces is not valid JSON", Fix: "write JSON on one line, or put text in double quotes"}
}

// items reads one atom, or several with commas between them.
func (sc *scanner) items(s *slot, closer string) (any, *value.Problem) {
	start, quotes := sc.at, false
	var atoms []atom
	for {
		a, problem := sc.atom(closer)
		if problem != nil {
			return nil, problem
		}
		atoms, quotes = append(atoms, a), quotes || a.quoted
		if !sc.skip(",") || !sc.itemFollows(s) {
			break
		}
	}
	switch {
	case len(atoms) == 1 && (!s.list || atoms[0] == atom{text: "null"}):
		return atoms[0].as(s.schema), nil
	case len(atoms) == 1 && atoms[0].text == "": // it clears a list, as it does a text
		return []any{}, nil
	case !s.schema.Allows("array") && !quotes:
		return sc.text[start:sc.at], nil
	}
	list := make([]any, len(atoms))
	for i, a := range atoms {
		list[i] = a.as(s.item)
	}
	return list, nil
}

// itemFollows tells "a, b", which is a list, from "a, next=b" and from a final comma.
func (sc *scanner) itemFollows(s *slot) bool {
	if !sc.atSpace() {
		return true
	}
	ahead := *sc
	if !s.list || !ahead.more() || strings.HasPrefix(ahead.rest(), "//") {
		return false
	}
	if _, isOption := ahead.label(); isOption {
		return false
	}
	*sc = ahead
	return true
}

func (sc *scanner) atom(closer string) (atom, *value.Problem) {
	if sc.atQuote() {
		return sc.quoted()
	}
	text := sc.until(func(r rune) bool { return r == ',' || unicode.IsSpace(r) || strings.ContainsRune(closer, r) })
	if strings.HasSuffix(text, ":") && sc.atSpace() {
		text, sc.at = text[:len(text)-1], sc.at-1
	}
	switch first, _ := utf8.DecodeRuneInString(text); {
	case text == "":
		return atom{}, &value.Problem{What: "a value is missing", Fix: `write "" for an empty text, [] for an empty list, null for none`}
	case strings.ContainsRune("“”„‘’«`", first):
		return atom{}, &value.Problem{What: string(first) + " does not quote a value", Fix: `use straight double quotes: "…"`}
	}
	return atom{text: text}, nil
}

// quoted reads a JSON string. It also takes single quotes, and a raw tab.
func (sc *scanner) quoted() (atom, *value.Problem) {
	mark, rest := sc.text[sc.at], sc.text[sc.at+1:]
	if end := strings.IndexAny(rest, `\`+string(mark)); end >= 0 && rest[end] == mark {
		sc.at += end + len(`""`)
		return atom{rest[:end], true}, nil
	}
	literal := []byte{'"'}
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == mark:
			v, err := value.Parse(append(literal, '"'))
			if err != nil {
				return atom{}, &value.Problem{What: `a quoted value holds a \ that is not an escape`, Fix: `write \\ for a backslash; the escapes are JSON's`}
			}
			sc.at += i + len(`""`)
			return atom{v.(string), true}, nil
		case c == '\\' && i+1 < len(rest):
			if i++; rest[i] != '\'' {
				literal = append(literal, c)
			}
			literal = append(literal, rest[i])
		case c == '"' || c < ' ':
			escaped := quote(string(c))
			literal = append(literal, escaped[1:len(escaped)-1]...)
		default:
			literal = append(literal, c)
		}
	}
	return atom{}, &value.Problem{What: "a quote is not closed", Fix: `close it on the same line; write \n for a line break`}
}

// excerpt returns the start of text, for a message.
func excerpt(text string) string { return cite(text, 40) }

var optionKey = regexp.MustCompile(`([\w-]+)\\?"?[=:]`)

// cite is clip for what a writer sent. A message is masked later, by the secrets
// that are known whole, so it ends before the value of a key that is named like
// a secret, and never inside a word.
func cite(text string, limit int) string {
	end := len(text)
	for at := range text {
		if limit--; limit < 0 {
			end = strings.LastIndexAny(text[:at], ` "=,`) + 1
			break
		}
	}
	for _, key := range optionKey.FindAllStringSubmatchIndex(text[:end], -1) {
		if value.SecretName(text[key[2]:key[3]]) {
			end = key[1]
			break
		}
	}
	if end < len(text) {
		text = text[:end] + "…"
	}
	return clip(text, len(text))
}

// clip cuts text to about limit characters, and escapes what a terminal would obey.
func clip(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			text = text[:at] + "…"
			break
		}
	}
	return strings.ReplaceAll(value.Printable(text), "\n", `\n`)
}
