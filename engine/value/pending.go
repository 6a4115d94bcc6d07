package value

import (
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Pending is one task's family of placeholders: strings that stand for part of
// an answer that has not come yet. A placeholder reads
//
//	{{NONCE:SLOT/step/step}}
//
// where SLOT numbers the write and the steps, each escaped as in a URL, lead
// into its answer. The nonce is the Pending itself. It is random, so that no
// text from a connector is mistaken for a placeholder, and all digits, so that
// it is still recognised after a program changes the case of the text or encodes it.
type Pending string

// ErrMangled is returned for a placeholder that a program cut or rewrote.
var ErrMangled = errors.New("the result of a write that has not run yet was cut or rewritten as text")

// NewPending returns a family with a fresh nonce.
func NewPending() Pending {
	digits := make([]byte, 14)
	_, _ = rand.Read(digits) // never fails
	for i, b := range digits {
		digits[i] = '0' + b%10
	}
	return Pending(digits)
}

// Token returns the placeholder for path in the answer of slot.
func (p Pending) Token(slot int, path ...string) string {
	token := "{{" + string(p) + ":" + strconv.Itoa(slot)
	for _, step := range path {
		token += "/" + url.PathEscape(step)
	}
	return token + "}}"
}

// In reports whether v holds a placeholder, whole or mangled, in a value or a key.
func (p Pending) In(v any) bool {
	switch v := v.(type) {
	case string:
		return p.inText(v)
	case []any:
		return slices.ContainsFunc(v, p.In)
	case *Object:
		return v != nil && slices.ContainsFunc(v.members, func(m member) bool { return p.inText(m.key) || p.In(m.value) })
	}
	return false
}

func (p Pending) inText(text string) bool { return p != "" && strings.Contains(text, string(p)) }

// Slots returns the slots that v's placeholders wait for.
func (p Pending) Slots(v any) (slots []int, err error) {
	_, err = p.Resolve(v, func(slot int, _ []string) (any, error) {
		slots = append(slots, slot)
		return "", nil
	})
	return slots, err
}

// A Lookup gives the value that a placeholder stands for.
type Lookup func(slot int, path []string) (any, error)

// Resolve returns v with its placeholders replaced. One that is a whole string
// takes the type of what it stands for; one inside a string becomes text.
func (p Pending) Resolve(v any, lookup Lookup) (any, error) {
	if !p.In(v) {
		return v, nil
	}
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			var err error
			if out[i], err = p.Resolve(item, lookup); err != nil {
				return nil, err
			}
		}
		return out, nil
	case *Object:
		out := &Object{}
		for k, item := range v.All() {
			key, keyErr := p.Resolve(k, lookup)
			resolved, err := p.Resolve(item, lookup)
			if err := errors.Join(keyErr, err); err != nil {
				return nil, err
			}
			out.Set(Text(key), resolved)
		}
		return out, nil
	}
	return p.resolveText(v.(string), lookup)
}

func (p Pending) resolveText(text string, lookup Lookup) (any, error) {
	var out strings.Builder
	for first := true; ; first = false {
		before, rest, found := strings.Cut(text, "{{"+string(p)+":")
		if p.In(before) {
			return nil, ErrMangled
		}
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		body, after, closed := strings.Cut(rest, "}}")
		slot, path, err := parseToken(body)
		if !closed || err != nil {
			return nil, ErrMangled
		}
		v, err := lookup(slot, path)
		if err != nil || first && before == "" && after == "" {
			return v, err
		}
		out.WriteString(Text(v))
		text = after
	}
}

func parseToken(body string) (slot int, path []string, err error) {
	steps := strings.Split(body, "/")
	slot, err = strconv.Atoi(steps[0])
	for _, step := range steps[1:] {
		plain, stepErr := url.PathUnescape(step)
		path, err = append(path, plain), errors.Join(err, stepErr)
	}
	return slot, path, err
}
