package value

import (
	"slices"
	"strings"
)

// SecretName reports whether a field, header or variable of that name holds a
// secret. The end of the name decides: clientSecret and DB_PASSWORD are
// secrets; secretName, key, author and nextPageToken are not.
func SecretName(name string) bool {
	if name == "PWD" { // the shell's working folder
		return false
	}
	rest, word := cutLastWord(name)
	for rest != "" && wrapsSecret(word) {
		rest, word = cutLastWord(rest)
	}
	switch word {
	case "pwd", "pin", "pat", "otp", "totp", "jwt", "cvv", "cvc", "dsn", "auth", "bearer",
		"cookie", "cookies", "mnemonic", "authorization", "secrets", "passwords":
		return true
	}
	if qualifiers, ok := secretAfter[word]; ok {
		_, before := cutLastWord(rest)
		return slices.Contains(qualifiers, before)
	}
	if kind, ok := strings.CutSuffix(word, "token"); ok {
		if kind == "" {
			_, kind = cutLastWord(rest)
		}
		return !slices.Contains(plainTokens, kind)
	}
	return slices.ContainsFunc(secretEndings, func(end string) bool { return strings.HasSuffix(word, end) })
}

// secretEndings also end names written as one word, such as PGPASSWORD.
var secretEndings = []string{
	"password", "passwd", "passphrase", "passcode", "secret", "credential", "credentials",
	"apikey", "privatekey", "secretkey", "accesskey",
}

// secretAfter holds the words that name a secret only after certain others.
var secretAfter = map[string][]string{
	"key": {
		"api", "secret", "private", "access", "signing", "encryption", "license", "licence", "master",
		"auth", "client", "role", "session", "app", "application", "account", "subscription", "admin", "hmac",
	},
	"keys":   {"api", "secret", "private", "access"},
	"tokens": {"api", "access", "auth", "refresh"},
	"pass":   {"db", "database", "user", "admin", "root", "auth", "smtp", "mail", "email", "ftp", "proxy", "app"},
	"code":   {"pin", "otp", "mfa", "recovery", "security", "auth", "authorization"},
	"codes":  {"recovery", "backup"},
	"phrase": {"pass", "seed", "recovery"},
	"string": {"connection"},
}

// plainTokens are the kinds of token that mark a place and grant nothing.
var plainTokens = []string{
	"page", "nextpage", "paging", "pagination", "next", "prev", "previous", "continuation", "continue", "cursor",
	"sync", "delta", "skip", "start", "resume", "progress", "idempotency", "cancellation", "per", "max",
}

// wrapsSecret reports whether word leaves a name's meaning alone, as in password_confirmation.
func wrapsSecret(word string) bool {
	switch word {
	case "value", "hash", "plain", "plaintext", "text", "raw", "data", "header", "pem", "json",
		"b", "base", "encoded", "encrypted", "confirm", "confirmation", "new", "old":
		return true
	}
	return false
}

// cutLastWord splits off a name's last run of ASCII letters, in lower case. A
// capital starts a word, so that APIKey and api_key end alike.
func cutLastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !isLower(name[end-1]) && !isUpper(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && isLower(name[start-1]) {
		start--
	}
	if start == end {
		for start > 0 && isUpper(name[start-1]) {
			start--
		}
	} else if start > 0 && isUpper(name[start-1]) {
		start--
	}
	return name[:start], strings.ToLower(name[start:end])
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isAlnum(c byte) bool { return isLower(c) || isUpper(c) || '0' <= c && c <= '9' }
