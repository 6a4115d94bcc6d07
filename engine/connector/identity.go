package connector

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// An identity parts a launch into what says which service it reaches, and the
// secrets that only let us in.
type identity struct {
	service string
	secrets []string
}

// Service returns a fingerprint of the service that the connector points at:
// its command, arguments, folder, address, environment and headers. A rotated
// token or a new version of the same package leaves it as it is. The history
// holds it, so a later version must compute the same, or refuse every older undo.
func (c *Conn) Service() string { return c.identity().service }

// SecretValues returns the secrets among the connector's settings, and those of its sign-in.
func (c *Conn) SecretValues() []string {
	secrets := slices.Clone(c.identity().secrets)
	if c.launch.Transport == config.Stdio {
		return secrets
	}
	if g, _ := c.tokens().load(); g != nil { // a call reports one that cannot be read
		secrets = append(secrets, g.AccessToken, g.RefreshToken, g.ClientSecret)
	}
	return secrets
}

// mask hides secrets in what the connector or the network said.
func (c *Conn) mask(text string) string { return maskValues(text, c.SecretValues()) }

// Target returns a connector's command line or URL as it is written, with any secret in it hidden.
func Target(s config.Server) string {
	id := identify(config.Launch{Args: s.Args, URL: s.URL})
	return maskValues(s.Target(), slices.DeleteFunc(id.secrets, func(secret string) bool { return strings.HasPrefix(secret, "${") }))
}

func maskValues(text string, values []string) string {
	secrets := value.NewSecrets()
	for _, secret := range values {
		secrets.Add(secret)
	}
	return secrets.MaskText(text)
}

var (
	packageVersion = regexp.MustCompile(`^(@?[\w./-]+)(?:@|==)(?:latest|next|[\^~]?\d+(?:\.\d+){0,2}(?:-[\w.]+)?)$`)
	relativePath   = regexp.MustCompile(`(^|=)\.\.?($|[/\\])`)
	assignment     = regexp.MustCompile(`^-*([\w.-]+)\s*[=:]\s*(.+)$`)
	bareFlag       = regexp.MustCompile(`^-+[\w.-]+$`)
	flagOrPath     = regexp.MustCompile(`^([-/.~]|[A-Za-z]:[/\\])`)
	pairList       = regexp.MustCompile(`([A-Za-z][\w ]*)=([^;\s=]+)(?:[;\s]+|$)`)
	authScheme     = regexp.MustCompile(`(?i)^(bearer|basic|token)\s+`)
)

func identify(l config.Launch) identity {
	var id identity
	id.hide(l.OAuth.ClientSecret)
	for _, name := range slices.Sorted(maps.Keys(l.Filled)) {
		if value.SecretName(name) {
			id.hide(l.Filled[name])
		}
	}
	parts := []string{l.Command, id.public("", l.URL)}
	for i, arg := range l.Args {
		flag := ""
		if i > 0 && bareFlag.MatchString(l.Args[i-1]) && !flagOrPath.MatchString(arg) {
			flag = strings.TrimLeft(l.Args[i-1], "-")
		}
		parts = append(parts, id.public(flag, packageVersion.ReplaceAllString(arg, "$1")))
	}
	for _, pairs := range []map[string]string{l.Env, l.Headers} {
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			if text := id.public(name, pairs[name]); text != "" && !strings.EqualFold(name, "PATH") {
				parts = append(parts, name+"="+text)
			}
		}
	}
	dir := l.Dir
	if dir == "" && slices.ContainsFunc(parts, relativePath.MatchString) {
		dir, _ = os.Getwd() // with none, the path leads nowhere
	}
	id.service = digest(append(parts, dir)...)
	return id
}

func (id *identity) hide(secret string) {
	if secret = authScheme.ReplaceAllString(secret, ""); secret != "" && !slices.Contains(id.secrets, secret) {
		id.secrets = append(id.secrets, secret)
	}
}

// public returns the part of a setting that is not secret, and notes the rest.
func (id *identity) public(name, text string) string {
	if u, err := url.Parse(text); err == nil && u.Host != "" {
		// A connection string is a secret, but its host says which service it is.
		if value.SecretName(name) {
			id.hide(text)
		}
		return id.publicURL(u)
	}
	if len(pairList.FindAllString(text, 2)) > 1 && !strings.Contains(strings.ToLower(name), "cookie") {
		return pairList.ReplaceAllStringFunc(text, func(pair string) string { // host=db password=…
			m := pairList.FindStringSubmatch(pair)
			return m[1] + "=" + id.public(m[1], m[2]) + ";"
		})
	}
	if value.SecretName(name) {
		id.hide(text)
		return ""
	}
	if o, err := value.ParseObject([]byte(text)); err == nil {
		var members []string
		for key, item := range o.All() {
			members = append(members, key+"="+id.public(key, value.Text(item)))
		}
		return strings.Join(members, ",")
	}
	if m := assignment.FindStringSubmatch(text); m != nil {
		return m[1] + "=" + id.public(m[1], m[2])
	}
	return id.without(text)
}

func (id *identity) publicURL(u *url.URL) string {
	if password, ok := u.User.Password(); ok {
		id.hide(password)
	}
	query := u.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if value.SecretName(name) || name == "key" {
			id.hide(query.Get(name))
			query.Del(name)
		}
	}
	return id.without(u.Scheme + "://" + u.User.Username() + "@" + u.Host + strings.TrimSuffix(u.Path, "/") + "?" + query.Encode())
}

// without takes out the secrets that a variable put in the middle of a text.
func (id *identity) without(text string) string {
	for _, secret := range id.secrets {
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, "")
		}
	}
	return text
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

var plainName = regexp.MustCompile(`[^a-z0-9_-]+`)

// fileName gives any connector's name a file of its own, on any system.
func fileName(name string) string {
	plain := plainName.ReplaceAllString(strings.ToLower(name), "_")
	return plain[:min(len(plain), 40)] + "-" + digest(name)[:8]
}
