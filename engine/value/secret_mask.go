package value

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A mask stands in a secret's place. Shown to people it is Hidden. In a sealed
// value it reads ‹hidden:REF›, where REF leads back to the secret, and text that
// happens to start like a mask is written ‹hidden! so that it is not taken for one.
const (
	Hidden = "‹hidden›"

	maskOpen    = "‹hidden"
	maskClose   = "›"
	maskLiteral = maskOpen + "!"
)

var (
	anyMask    = regexp.MustCompile(maskOpen + `(:[0-9a-f]+)?` + maskClose)
	sealedRef  = regexp.MustCompile(`hidden:([0-9a-f]+)`)
	sealedPart = regexp.MustCompile(maskOpen + `(!|:[0-9a-f]+` + maskClose + `)`)
)

// Mask returns v with every secret replaced by Hidden. It first learns v's own
// secret fields. The result shares with v the parts that hold no secret.
func (s *Secrets) Mask(v any) any {
	s.Collect(v)
	return (&Sealer{Secrets: s}).Seal(v)
}

// MaskText returns text with every secret replaced by Hidden.
func (s *Secrets) MaskText(text string) string { return (&Sealer{Secrets: s}).SealText(text) }

// SealedRefs returns the references in a stored text, however its masks are escaped.
func SealedRefs(stored []byte) (refs []string) {
	for _, match := range sealedRef.FindAllSubmatch(stored, -1) {
		refs = append(refs, string(match[1]))
	}
	return refs
}

// HoldsMask reports whether a mask stands anywhere in v. A service's own data
// can look like one, so refuse only a mask that the object did not already hold.
func HoldsMask(v any) bool {
	switch v := v.(type) {
	case string:
		return strings.Contains(v, maskOpen) && anyMask.MatchString(v)
	case []any:
		return slices.ContainsFunc(v, HoldsMask)
	case *Object:
		for key, item := range v.All() {
			if HoldsMask(key) || HoldsMask(item) {
				return true
			}
		}
	}
	return false
}

// A Sealer replaces secrets by masks. With Keep set, Unseal gives back exactly what was sealed.
type Sealer struct {
	Secrets *Secrets
	Earlier *Secrets // more known values, or nil
	// Keep stores a secret, a string or a Number, and returns its reference in hex digits.
	Keep func(secret any) string
}

// Seal returns v with its secrets masked, sharing the parts that hold none.
func (s *Sealer) Seal(v any) any {
	out, _ := s.seal(v, false)
	return out
}

// SealJSON is Seal for JSON text. It first learns the text's own secret fields.
func (s *Sealer) SealJSON(data []byte) ([]byte, error) {
	v, err := parseWrapped(data)
	if err != nil {
		return nil, err
	}
	s.Secrets.Collect(v)
	if sealed, changed := s.seal(v, false); changed {
		return Marshal(sealed), nil
	}
	return data, nil
}

// seal also reports whether anything changed. Within a secret field, every
// string and number is a secret.
func (s *Sealer) seal(v any, secret bool) (any, bool) {
	switch typed := v.(type) {
	case string:
		if secret && typed != "" {
			return s.mask(v), true
		}
		if sealed := s.SealText(typed); sealed != typed {
			return sealed, true
		}
	case Number:
		if secret || slices.Contains(s.known(string(typed), nil), span{0, len(typed)}) {
			return s.mask(v), true
		}
	case []any:
		var out []any
		for i, item := range typed {
			if sealed, changed := s.seal(item, secret); changed {
				if out == nil {
					out = slices.Clone(typed)
				}
				out[i] = sealed
			}
		}
		if out != nil {
			return out, true
		}
	case *Object:
		return s.sealObject(typed, secret)
	}
	return v, false
}

func (s *Sealer) sealObject(o *Object, secret bool) (*Object, bool) {
	var out *Object
	for i := range o.Len() {
		m := o.members[i]
		key := s.SealText(m.key)
		item, changed := s.seal(m.value, secret || s.Secrets.member(o, m.key))
		if out == nil && (changed || key != m.key) {
			out = &Object{members: slices.Clone(o.members[:i])}
		}
		if out != nil {
			out.Set(freeKey(out, key), item)
		}
	}
	if out == nil {
		return o, false
	}
	return out, true
}

// freeKey keeps apart two keys that are both shown as Hidden.
func freeKey(o *Object, key string) string {
	if o.Has(key) {
		return key + " " + strconv.Itoa(o.Len()+1)
	}
	return key
}

// SealText returns text with its secrets masked. Secrets that overlap share one mask.
func (s *Sealer) SealText(text string) string {
	found := s.known(text, s.Secrets.declared(text, nil))
	if len(found) == 0 {
		return s.literal(text)
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i := 0; i < len(found); {
		at := found[i]
		for i++; i < len(found) && found[i].start < at.end; i++ {
			at.end = max(at.end, found[i].end)
		}
		out.WriteString(s.literal(text[done:at.start]))
		out.WriteString(s.mask(text[at.start:at.end]))
		done = at.end
	}
	return out.String() + s.literal(text[done:])
}

func (s *Sealer) known(text string, found []span) []span {
	return s.Earlier.recurring(text, s.Secrets.recurring(text, found))
}

func (s *Sealer) mask(secret any) string {
	if s.Keep == nil {
		return Hidden
	}
	return maskOpen + ":" + s.Keep(secret) + maskClose
}

func (s *Sealer) literal(text string) string {
	if s.Keep == nil {
		return text
	}
	return strings.ReplaceAll(text, maskOpen, maskLiteral)
}

// An Unsealer gives the secret that a reference leads to. Where it returns nil,
// the mask stays, and reads Hidden.
type Unsealer func(ref string) any

// Unseal returns a sealed value as it was before.
func (find Unsealer) Unseal(v any) any {
	switch v := v.(type) {
	case string:
		if ref, ok := strings.CutPrefix(v, maskOpen+":"); ok && sealedPart.FindString(v) == v {
			if n, ok := find(strings.TrimSuffix(ref, maskClose)).(Number); ok {
				return n
			}
		}
		return find.UnsealText(v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = find.Unseal(item)
		}
		return out
	case *Object:
		if v == nil {
			return v
		}
		out := &Object{}
		for key, item := range v.All() {
			out.Set(freeKey(out, find.UnsealText(key)), find.Unseal(item))
		}
		return out
	}
	return v
}

// UnsealText returns a sealed text as it was before.
func (find Unsealer) UnsealText(text string) string {
	if !strings.Contains(text, maskOpen) {
		return text
	}
	return sealedPart.ReplaceAllStringFunc(text, func(part string) string {
		if part == maskLiteral {
			return maskOpen
		}
		if secret := find(part[len(maskOpen)+1 : len(part)-len(maskClose)]); secret != nil {
			return Text(secret)
		}
		return Hidden
	})
}

// UnsealJSON is Unseal for JSON text.
func (find Unsealer) UnsealJSON(data []byte) ([]byte, error) {
	v, err := parseWrapped(data)
	if err != nil {
		return nil, err
	}
	return Marshal(find.Unseal(v)), nil
}

// parseWrapped is Parse for a record, which may wrap values that are already MaxDepth deep.
func parseWrapped(data []byte) (any, error) {
	if !json.Valid(data) {
		return nil, errors.New("the record is not valid JSON")
	}
	return (&parser{text: string(data)}).value(0), nil
}
