package program

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // programs may need it to match a service's own hashes
	"crypto/sha256"
	"crypto/sha512"
	_ "embed"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database

	"github.com/dop251/goja"
	"github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/collate"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/language"
	textmessage "golang.org/x/text/message"
	"golang.org/x/text/number"

	"mcpdelta/engine/value"
)

// A library is a group of globals that are built together.
type library struct {
	globals []string
	build   func(r *run) *goja.Object
}

var (
	//go:embed js/web.js
	webScript string
	//go:embed js/intl.js
	intlScript string
	//go:embed js/url.js
	urlScript string

	webLibrary = &library{
		globals: []string{"structuredClone", "queueMicrotask", "Buffer", "atob", "btoa", "TextEncoder", "TextDecoder", "crypto", "performance"},
		build:   fromScript("web.js", &webScript, (*run).webHost),
	}
	intlLibrary = &library{[]string{"Intl"}, fromScript("intl.js", &intlScript, (*run).intlHost)}
	urlLibrary  = &library{[]string{"URL", "URLSearchParams"}, fromScript("url.js", &urlScript, (*run).urlHost)}
)

func (r *run) load(l *library) *goja.Object {
	if r.libraries[l] == nil {
		r.libraries[l] = l.build(r)
	}
	return r.libraries[l]
}

// fromScript builds a library from a script whose value takes the Go functions that it needs.
func fromScript(name string, source *string, host func(*run) map[string]any) func(*run) *goja.Object {
	compiled := sync.OnceValue(func() *goja.Program { return goja.MustCompile(name, *source, true) })
	return func(r *run) *goja.Object {
		build, err := r.rt.RunProgram(compiled())
		if err != nil {
			panic(err)
		}
		return r.invoke(build, goja.Undefined(), r.rt.ToValue(host(r))).(*goja.Object)
	}
}

// A codec is one of Node's encodings.
type codec struct {
	toBytes func(string) ([]byte, error)
	toText  func([]byte) string
}

func (r *run) codec(name string) codec {
	switch value.Fold(name) {
	case "utf8":
		return codec{
			func(text string) ([]byte, error) { return []byte(text), nil },
			func(data []byte) string { return strings.ToValidUTF8(string(data), "\uFFFD") },
		}
	case "latin1", "binary", "ascii":
		return codec{
			func(text string) ([]byte, error) { return charmap.ISO8859_1.NewEncoder().Bytes([]byte(text)) },
			func(data []byte) string {
				text, _ := charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte is a character
				return string(text)
			},
		}
	case "base64":
		return codec{fromAnyBase64, base64.StdEncoding.EncodeToString}
	case "base64url":
		return codec{fromAnyBase64, base64.RawURLEncoding.EncodeToString}
	case "hex":
		return codec{hex.DecodeString, hex.EncodeToString}
	}
	panic(r.newError(problem("there is no encoding "+name, "use utf8, base64, base64url, hex or latin1")))
}

// fromAnyBase64 takes both alphabets, with or without padding and line breaks.
func fromAnyBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "").Replace(text))
}

var digests = map[string]func() hash.Hash{"SHA-1": sha1.New, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New}

func (r *run) webHost() map[string]any {
	return map[string]any{
		"toBytes": func(text, encoding string) goja.ArrayBuffer {
			if text = value.Text(r.settled(text)); r.job.Pending.In(text) {
				r.throw("the result of a write that has not run yet cannot be encoded", "await world.commit() first")
			}
			data, err := r.codec(encoding).toBytes(text)
			if err != nil {
				r.throw("the text is not "+encoding, err.Error())
			}
			return r.rt.NewArrayBuffer(data)
		},
		"toText":        func(data goja.ArrayBuffer, encoding string) string { return r.codec(encoding).toText(data.Bytes()) },
		"isPlaceholder": func(v goja.Value) bool { return r.placeholders.of(v) != nil },
		"random": func(size int) goja.ArrayBuffer {
			data := make([]byte, size)
			_, _ = rand.Read(data) // never fails
			return r.rt.NewArrayBuffer(data)
		},
		"digest": func(algorithm string, data goja.ArrayBuffer) goja.ArrayBuffer {
			newHash, ok := digests[strings.ToUpper(algorithm)]
			if !ok {
				r.throw("there is no digest "+algorithm, "use SHA-1, SHA-256, SHA-384 or SHA-512")
			}
			h := newHash()
			h.Write(data.Bytes())
			return r.rt.NewArrayBuffer(h.Sum(nil))
		},
	}
}

var urlSetters = map[string]func(*url.Url, string){
	"protocol": (*url.Url).SetProtocol, "username": (*url.Url).SetUsername, "password": (*url.Url).SetPassword,
	"host": (*url.Url).SetHost, "hostname": (*url.Url).SetHostname, "port": (*url.Url).SetPort,
	"pathname": (*url.Url).SetPathname, "search": (*url.Url).SetSearch, "hash": (*url.Url).SetHash,
}

func (r *run) urlHost() map[string]any {
	parse := func(text, base string) *url.Url {
		u, err := url.ParseRef(base, text)
		if err != nil {
			panic(r.rt.NewTypeError("Invalid URL: %s", text))
		}
		return u
	}
	parts := func(u *url.Url) map[string]any {
		return map[string]any{
			"href": u.Href(false), "protocol": u.Protocol(), "username": u.Username(), "password": u.Password(), "host": u.Host(),
			"hostname": u.Hostname(), "port": u.Port(), "pathname": u.Pathname(), "search": u.Search(), "hash": u.Hash(),
		}
	}
	return map[string]any{
		"parse": func(text, base string) map[string]any { return parts(parse(text, base)) },
		"change": func(href, part, text string) map[string]any {
			u := parse(href, "")
			urlSetters[part](u, text)
			return parts(u)
		},
	}
}

var sensitivities = map[string][]collate.Option{
	"base":   {collate.IgnoreCase, collate.IgnoreDiacritics},
	"accent": {collate.IgnoreCase},
	"case":   {collate.IgnoreDiacritics},
}

func (r *run) intlHost() map[string]any {
	// A sort or a loop asks for the same one again and again.
	zones, collators := map[string]*time.Location{"": time.Local}, map[string]*collate.Collator{}
	return map[string]any{
		"decimal": func(locale, digits string, fraction int) string {
			n, _ := strconv.ParseFloat(digits, 64) // toFixed wrote them
			return textmessage.NewPrinter(language.Make(locale)).Sprint(number.Decimal(n, number.Scale(fraction)))
		},
		"zone": func(name string, ms int64) []any {
			if zones[name] == nil {
				zone, err := time.LoadLocation(name)
				if err != nil {
					r.throw("there is no time zone "+strconv.Quote(name), `name one as in "Europe/Paris" or "UTC"`)
				}
				zones[name] = zone
			}
			abbreviation, offset := time.UnixMilli(ms).In(zones[name]).Zone()
			return []any{offset, abbreviation}
		},
		"collator": func(locale string, numeric bool, sensitivity string) func(a, b string) int {
			key := fmt.Sprint(locale, numeric, sensitivity)
			if collators[key] == nil {
				options := sensitivities[sensitivity]
				if numeric {
					options = append([]collate.Option{collate.Numeric}, options...)
				}
				collators[key] = collate.New(language.Make(locale), options...)
			}
			return collators[key].CompareString
		},
	}
}
