package value

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// A token is a secret that its own form gives away, as ghp_… does. The forms are
// gitleaks' rules. Its scanner is not used, because it compiles every rule at
// once and runs each over the whole text. Here the rules are read when the first
// long word is met, and one is compiled when a word first holds its keyword.
//
// A rule counts only where the keyword is part of the secret. The others judge
// by a name nearby, and would hide the id in jiraId: "…". Entropy is not asked
// for, since hiding a dull token costs nothing.

const (
	shortestToken = 20
	// tokenLead is how far before its keyword a token can start.
	tokenLead = 128

	// gitleaks wants a quote or a space after most tokens. In prose, any punctuation follows.
	endInCode  = `(?:[\x60'"\s;]|\\[nr]|$)`
	endInProse = `(?:[^\w+/=-]|$)`
	// anyTail follows a prefix whose maker may have changed the length of its tokens.
	anyTail = `[\w-]{0,32}[A-Za-z0-9]{20}[\w-]*`
)

type tokenRule struct {
	ID          string
	Regex       string
	Keywords    []string // in lower case
	SecretGroup int
	Allowlists  []struct{ Regexes []string }

	compile sync.Once
	form    *regexp.Regexp
	allowed []*regexp.Regexp
}

// sharedPrefixes are used by many makers, or for many kinds of token, each with a length of its own.
func sharedPrefixes() []*tokenRule {
	return []*tokenRule{
		{Keywords: []string{"sk-"}, Regex: `sk-` + anyTail},
		{Keywords: []string{"xox"}, Regex: `xox[a-z]-\d[\w-]{15,}`},
		{Keywords: []string{"ya29."}, Regex: `ya29\.[\w.-]{30,}[\w-]`},
		{Keywords: []string{"accountkey=", "sharedaccesskey="}, Regex: `(?:Account|SharedAccess)Key=[\w+/]{40,}={0,2}`},
		{Keywords: []string{"webhooks/"}, Regex: `webhooks/\d+/[\w-]{60,}`},
		{Keywords: []string{":aa"}, Regex: `(?:bot)?(\d{8,10}:AA[\w-]{33})`},
	}
}

// laterPrefixes open well-known tokens that the rule set has no rule for.
func laterPrefixes() (rules []*tokenRule) {
	for prefix := range strings.FieldsSeq(`sbp_ sb_secret_ gsk_ whsec_ xai- GOCSPX- dckr_pat_ figd_ tskey- nvapi- tvly- r8_ pcsk_ lsv2_ napi_ nfp_ phx_ ctx7sk- secret_ ATCTT ATBB`) {
		rules = append(rules, &tokenRule{Keywords: []string{strings.ToLower(prefix)}, Regex: prefix + anyTail})
	}
	return rules
}

type tokenKeyword struct {
	text string
	rule *tokenRule
}

// A tokenIndex finds keywords by their first two bytes.
type tokenIndex struct {
	starts   [1 << 16]bool
	keywords map[uint16][]tokenKeyword
}

func foldedPair(text string) uint16 { return uint16(text[0]|' ')<<8 | uint16(text[1]|' ') }

var tokenRules = sync.OnceValue(func() *tokenIndex {
	var set struct{ Rules []*tokenRule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &set); err != nil {
		panic(err) // it is compiled in
	}
	index := &tokenIndex{keywords: map[uint16][]tokenKeyword{}}
	for _, rule := range slices.Concat(set.Rules, sharedPrefixes(), laterPrefixes()) {
		if rule.ID == "generic-api-key" { // it has no form of its own
			continue
		}
		for _, keyword := range rule.Keywords {
			index.add(keyword, rule)
			if prefix := rule.prefix(keyword); prefix != "" {
				index.add(keyword, &tokenRule{Keywords: []string{keyword}, Regex: prefix + anyTail})
			}
		}
	}
	return index
})

func (x *tokenIndex) add(keyword string, rule *tokenRule) {
	pair := foldedPair(keyword)
	x.starts[pair] = true
	x.keywords[pair] = append(x.keywords[pair], tokenKeyword{keyword, rule})
}

// prefix returns a keyword such as glpat- as the rule spells it, if the rule starts with it.
func (rule *tokenRule) prefix(keyword string) string {
	form := strings.TrimPrefix(strings.TrimPrefix(rule.Regex, "(?i)"), `\b(`)
	separated := strings.HasSuffix(keyword, "_") || strings.HasSuffix(keyword, "-")
	if !separated || !hasPrefixFold(form, keyword) {
		return ""
	}
	return form[:len(keyword)]
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// inWord holds the bytes that a token, or an address that is one, can be made of.
var inWord = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlnum(byte(c)) || strings.IndexByte("_-+/=.~:@", byte(c)) >= 0
	}
	return table
}()

// tokens appends the places where text holds a token of a well-known form.
func tokens(text string, found []span) []span {
	for start := 0; start+shortestToken <= len(text); {
		end := start
		for end < len(text) && inWord[text[end]] {
			end++
		}
		if end-start >= shortestToken {
			if start > 0 && text[start-1] == '\\' { // the n of \n
				found = tokenRules().search(text, span{start + 1, end}, found)
			}
			found = tokenRules().search(text, span{start, end}, found)
		}
		start = end + 1
	}
	return found
}

func (x *tokenIndex) search(text string, word span, found []span) []span {
	inside := text[word.start:word.end]
	for i := 0; i+2 <= len(inside); i++ {
		pair := foldedPair(inside[i:])
		if !x.starts[pair] {
			continue
		}
		last := i
		for _, keyword := range x.keywords[pair] {
			if !hasPrefixFold(inside[i:], keyword.text) {
				continue
			}
			if at, ok := keyword.rule.around(inside, i); ok {
				found = append(found, span{word.start + at.start, word.start + at.end})
				last = max(last, at.end-1)
			}
		}
		i = last
	}
	return found
}

// around finds the token that holds the keyword at word[keyword].
func (rule *tokenRule) around(word string, keyword int) (span, bool) {
	for start := keyword; start >= max(0, keyword-tokenLead); start-- {
		if start > 0 && isAlnum(word[start-1]) {
			continue
		}
		at := rule.match(word[start:])
		if start+at.start <= keyword && keyword < start+at.end {
			return span{start + at.start, start + at.end}, true
		}
	}
	return span{}, false
}

// match finds the secret in the token that text starts with, or returns the zero span.
func (rule *tokenRule) match(text string) span {
	rule.compile.Do(func() {
		rule.form = regexp.MustCompile(`^(?:` + strings.ReplaceAll(rule.Regex, endInCode, endInProse) + `)`)
		for _, list := range rule.Allowlists {
			for _, pattern := range list.Regexes {
				rule.allowed = append(rule.allowed, regexp.MustCompile(pattern))
			}
		}
	})
	groups := rule.form.FindStringSubmatchIndex(text)
	if groups == nil {
		return span{}
	}
	at := span{groups[0], groups[1]}
	for group := max(1, rule.SecretGroup); 2*group < len(groups); group++ {
		if groups[2*group] >= 0 {
			at = span{groups[2*group], groups[2*group+1]}
			break
		}
	}
	if slices.ContainsFunc(rule.allowed, func(example *regexp.Regexp) bool { return example.MatchString(text[at.start:at.end]) }) {
		return span{}
	}
	return at
}
