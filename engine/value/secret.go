package value

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"mcpdelta/engine/sqltext"
)

// Secrets is what is known to be secret: names of fields, and values.
//
// A secret field is always hidden. How far its value is followed elsewhere
// depends on how likely it is to occur by chance: a Distinctive value is hidden
// wherever it recurs, a short one only as a whole word, and one like "1" or
// "true" nowhere else.
//
// Secrets is safe for concurrent use. A nil *Secrets learns nothing, and still
// hides what is recognised by its name.
type Secrets struct {
	mu      sync.RWMutex
	names   map[string]bool   // folded
	forms   map[string]bool   // each spelling of each value; true if it is hidden even inside a word
	lengths map[string][]int  // the lengths of the forms that start with these shortestSecret bytes
	starts  [1 << 16 / 8]byte // a bit for each two bytes that start a form
}

// shortestSecret is the length below which a value is not followed outside its field.
const shortestSecret = 4

// NewSecrets returns a Secrets that knows no value yet.
func NewSecrets() *Secrets {
	return &Secrets{names: map[string]bool{}, forms: map[string]bool{}, lengths: map[string][]int{}}
}

// Mark adds field names that a server marks secret.
func (s *Secrets) Mark(names ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		s.names[Fold(name)] = true
	}
}

// Marked returns the names given to Mark, folded and sorted.
func (s *Secrets) Marked() []string {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.names))
}

// Field reports whether a field of that name is secret, by its name or by Mark.
func (s *Secrets) Field(name string) bool {
	if SecretName(name) {
		return true
	}
	if s == nil {
		return false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.names) > 0 && s.names[Fold(name)]
}

// member reports whether o holds a secret under key: in a secret field, or as
// the value of a pair such as { name: "DB_PASSWORD", value: … }.
func (s *Secrets) member(o *Object, key string) bool {
	if key != "value" {
		return s.Field(key)
	}
	return s.Field(key) || o.Get("secret") == true || o.Get("masked") == true ||
		slices.ContainsFunc([]string{"name", "key"}, func(label string) bool { return o.Str(label) != "" && s.Field(o.Str(label)) })
}

// Add learns a secret value, such as a token from the config.
func (s *Secrets) Add(text string) {
	text = strings.TrimSpace(text)
	if s == nil || !worthFollowing(text) {
		return
	}
	if scheme := authScheme(text); scheme > 0 {
		s.Add(text[scheme:])
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.forms[text]; known {
		return
	}
	anywhere := Distinctive(text)
	for _, form := range spellings(text) {
		s.addForm(form, anywhere)
	}
}

// AddAll learns the values that other knows.
func (s *Secrets) AddAll(other *Secrets) {
	other.mu.RLock()
	forms := maps.Clone(other.forms)
	other.mu.RUnlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for form, anywhere := range forms {
		s.addForm(form, anywhere)
	}
}

func (s *Secrets) addForm(form string, anywhere bool) {
	s.forms[form] = s.forms[form] || anywhere
	head := form[:shortestSecret]
	if !slices.Contains(s.lengths[head], len(form)) {
		s.lengths[head] = append(s.lengths[head], len(form))
	}
	s.starts[int(form[0])<<5|int(form[1])>>3] |= 1 << (form[1] & 7)
}

// Collect learns the values of the secret fields in v.
func (s *Secrets) Collect(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			s.Collect(item)
		}
	case *Object:
		for key, item := range v.All() {
			if s.member(v, key) {
				s.collectSecret(item)
			}
			s.Collect(item)
		}
	}
}

// collectSecret learns what a secret field holds. An object there also holds
// ordinary parts, such as a kind or a user, so only its distinctive ones are learnt.
func (s *Secrets) collectSecret(v any) {
	switch v := v.(type) {
	case string, Number:
		s.Add(Text(v))
	case []any:
		for _, item := range v {
			s.collectSecret(item)
		}
	case *Object:
		Walk(v, func(leaf any) {
			if text, ok := leaf.(string); ok && Distinctive(text) {
				s.Add(text)
			}
		})
	}
}

// CollectText learns the secrets that a text, such as a program, gives away by
// itself: password = "…", a bearer token, a password in a URL.
func (s *Secrets) CollectText(text string) {
	for _, found := range s.declared(text, nil) {
		literal := text[found.start:found.end]
		s.Add(literal)
		if strings.Contains(literal, `\`) {
			s.Add(unescape(literal))
		}
	}
}

// recurring appends the places where text holds a known value.
func (s *Secrets) recurring(text string, found []span) []span {
	if s == nil {
		return found
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.forms) == 0 {
		return found
	}
	for i := 0; i+shortestSecret <= len(text); i++ {
		if s.starts[int(text[i])<<5|int(text[i+1])>>3]&(1<<(text[i+1]&7)) == 0 {
			continue
		}
		for _, n := range s.lengths[text[i:i+shortestSecret]] {
			if i+n > len(text) {
				continue
			}
			if anywhere, known := s.forms[text[i:i+n]]; anywhere || known && wholeWord(text, i, i+n) {
				found = append(found, span{i, i + n})
			}
		}
	}
	return found
}

// wholeWord takes the letter of an escape such as \n for a gap.
func wholeWord(text string, start, end int) bool {
	opens := start == 0 || !isAlnum(text[start-1]) || start > 1 && text[start-2] == '\\'
	return opens && (end == len(text) || !isAlnum(text[end]))
}

// Distinctive reports whether a value is unlikely to occur by chance.
func Distinctive(text string) bool {
	plain := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != ' ' }) ||
		strings.Trim(text, "0123456789") == ""
	return len(text) >= 12 || len(text) >= 8 && !plain
}

// worthFollowing rules out what stands in a secret field without being a secret.
func worthFollowing(text string) bool {
	if len(text) < shortestSecret || strings.Trim(text, "*•xX.-_0 ") == "" || strings.Contains(text, maskOpen) {
		return false
	}
	switch Fold(text) {
	case "true", "false", "null", "none", "undefined", "redacted", "hidden", "masked", "string",
		"password", "secret", "token", "bearer", "basic", "oauth", "oauth2", "required", "optional":
		return false
	}
	return true
}

// spellings returns the ways in which programs and servers write a value.
func spellings(text string) []string {
	forms := []string{text}
	if Distinctive(text) {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(text)))
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || !isAlnum(byte(r)) && r != '-' && r != '_' }) {
		return forms
	}
	inJSON := func(s string) string { quoted := Marshal(s); return string(quoted[1 : len(quoted)-1]) }
	for _, inSQL := range sqltext.Spellings(text) {
		forms = append(forms, inSQL, inJSON(inSQL))
	}
	escaped := inJSON(text)
	forHTML, _ := json.Marshal(text) // a string always marshals
	query := url.QueryEscape(text)
	return append(forms, escaped, inJSON(escaped), string(forHTML[1:len(forHTML)-1]), asciiOnly(escaped),
		strings.ReplaceAll(escaped, "/", `\/`), strings.NewReplacer(`\"`, `"`, `'`, `\'`).Replace(escaped),
		query, url.PathEscape(text), strings.ReplaceAll(query, "+", "%20"),
		strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(query))
}

func asciiOnly(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= unicode.MaxASCII {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

// unescape reads the inside of a string literal. It returns "" if it cannot.
func unescape(literal string) string {
	asJSON := strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`, `\'`, `'`, "\\`", "`").Replace(literal)
	v, _ := Parse([]byte(`"` + asJSON + `"`))
	text, _ := v.(string)
	return text
}
