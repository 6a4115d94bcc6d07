package record

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpdelta/engine/value"
)

// This file knows the words by which a server says, in a value or beside it, that it
// gave only a part, or hid it. A word alone shows nothing, as a text may speak of
// cuts. A mark stands apart from the text: in brackets, or after an ellipsis.

const (
	ellipsis = `(?:\.\.\.|…)`
	// cutWords say in several languages that a text was cut.
	cutWords = `truncated|truncation|gekürzt|abgeschnitten|tronqué|truncad[oa]|troncat[oa]|ingekort|afgekapt|обрезан|усеч[её]н|截断|截斷|切り詰め|以下省略|잘림|생략`
	// softCutWords may be a text's own, unless an ellipsis or an amount stands by them.
	softCutWords = `omitted|elided|clipped|trimmed|shortened|abridged|snipped|cut off|too (?:long|large)|(?:read|see|show) more|continued|省略`
	amount       = `\d[\d,.]*\s?k? ?(?:more |additional |remaining |total |weitere )?(?:char\w*|bytes|[km]b\b|tokens|words|lines|zeichen|caract\pL+|文字|字符|символ)`
	opening      = `(?:\[[^\]\n]{0,60}|<[^>\n]{0,40}|【[^】\n]{0,40}|\n\s*[-=*_(⚠]+[^)\n]{0,40}|` + ellipsis + `\W{0,6}(?:\w+ ){0,3})`
	toEnd        = `[^\n]{0,300}\s*$`
)

var (
	cutAtStart = onFirstUse(`(?i)^\W*(?:(?:showing|reading) (?:\d+ lines from|lines \d+ ?(?:-|–|to) ?\d+ of|(?:the )?(?:first|last) ` + amount + `)|\[[^\]\n]{0,40}\btruncated\b[^\]\n]{0,80}\])`)
	cutAtEnd   = onFirstUse(`(?i)` + strings.Join([]string{
		opening + `(?:` + cutWords + `|\d+ more (?:lines|char\w*|bytes)|showing (?:lines|first|the first) \d+|\d+ of ` + amount + `)` + toEnd,
		`\n\s*(?:\w+ ){1,3}truncated (?:at|to|after) \d` + toEnd,
		`<(?:error|warning|note|notice|system)>[^\n<]{0,40}(?:` + cutWords + `)` + toEnd,
		`\n[-=*]{2,} ?(?:\w+ )?(?:` + cutWords + `)[^\n]{0,60}(?:\n[^\n]{0,200}){1,3}\s*$`,
		`\n(?:note|warning|notice): (?:the |this )?(?:output|content|response|text|body|result) (?:\w+ ){0,2}truncated\b` + toEnd,
		`\n(?:\w+ ){1,4}truncated (?:due to (?:its )?(?:size|length)|to fit|for brevity)` + toEnd,
		// In any language, an ellipsis by square brackets.
		`(?:` + ellipsis + `\s{0,2}\[\pL[^\]\n]{5,120}|\[` + ellipsis + ` ?\pL[^\]\n]{3,120})\]\s*$`,
		`\n\[[^\]\n]{0,80}(?:\b(?:offset|cursor|start_index) ?[=:]|(?:content|text|body) continues|too (?:long|large)|full (?:content|text|body))[^\]\n]{0,120}\]\s*$`,
		`\((?:\w+ ){0,2}(?:` + cutWords + `)[^)\n]{0,80}\)\s*$`,
		ellipsis + `\s*[\[(<（][^\n]{0,40}(?:` + softCutWords + `|` + amount + `|\bmore\b)[^\n]{0,120}[\])>）]\s*$`,
		`\[[^\]\n]{0,20}(?:` + amount + `[^\]\n]{0,20}(?:` + softCutWords + `|remaining|not shown)|\+` + amount + `)[^\]\n]{0,120}\]\s*$`,
	}, "|"))
	cutInside = onFirstUse(`(?i)(?:` + ellipsis + `\s*[\[(<]?|[\[<]` + ellipsis + `?) ?(?:` + amount + ` (?:truncated|omitted|elided|skipped)|(?:truncated|omitted|elided|skipped) ` + amount + `)` +
		` ?(?:[\])>]?\s*` + ellipsis + `\]?|[\]>])`)
	// stub matches a whole value that stands for one which was left out.
	stub = onFirstUse(`^\[(?:Object|Array(?:\(\d+\))?|Circular|object Object)\]$` +
		`|(?i)^[\[<(][^\n\]>)]{0,40}(?:too (?:long|large|deep)|omitted|max(?:imum)? depth|binary (?:data|content)|not shown)[^\n]{0,100}[\]>)]$`)
	// trailer matches what may have been put after a text: words in brackets, or a last paragraph of one line.
	trailer = onFirstUse(`(?:\s*` + ellipsis + `)?\s*[\[(][^\[\n]{3,200}[\])]\s*$|(?:\s*` + ellipsis + `)?\n\n[^\n]{3,200}\s*$`)
	digits  = regexp.MustCompile(`\d+(?:,\d{3})*`)
	// cutAside matches a remark on an object, which is no part of any text of it.
	cutAside = onFirstUse(`(?i)` + cutWords + `|\b(?:first|of|to) ` + amount + `|` + amount + ` (?:omitted|remaining|not shown)`)
	notCut   = regexp.MustCompile(`(?i)\b(?:not|no|never|may be|if) (?:\w+ )?trunc|truncated\W{1,4}(?:false|no)\b`)
	// restOfList matches a last item that stands for those left out.
	restOfList = onFirstUse(`(?i)^` + ellipsis + `$|^\W*(?:and )?\+?\d+ (?:more|others?|weitere|autres|más)\b[\w ]{0,30}\W*$|^[\[(<.…].{0,40}(?:` + cutWords + `|omitted)`)
)

// onFirstUse keeps a large pattern out of every process's start.
func onFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// cutMark returns the words by which a text says that it is not whole, or "".
func cutMark(text string) string {
	if len(text) < len("[Array]") {
		return ""
	}
	if len(text) < 200 && strings.IndexByte("[<(", text[0]) >= 0 && stub().MatchString(text) {
		return text
	}
	head, tail := text[:min(len(text), 200)], text[max(0, len(text)-400):]
	mark := ""
	if hasWord(head, "showing", "reading", "truncated") {
		mark = cutAtStart().FindString(head)
	}
	if mark == "" && mayEndInMark(tail) {
		mark = cutAtEnd().FindString(tail)
	}
	if mark == "" {
		mark = cmp.Or(cutMarkInside(text), measuredTrailer(text), asideAtLimit(text))
	}
	return strings.TrimSpace(mark)
}

var eachCutWord = strings.Split(strings.NewReplacer("[oa]", "", "[её]н", "").Replace(cutWords), "|")

// mayEndInMark is the quick test for cutAtEnd.
func mayEndInMark(tail string) bool {
	dotted := strings.Contains(tail, "...") || strings.Contains(tail, "…")
	if !dotted && !strings.ContainsAny(tail, "[<(\n") && !strings.Contains(tail, "【") {
		return false
	}
	end, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(tail))
	if end == ']' || dotted && strings.ContainsRune(")>）", end) {
		return true
	}
	return hasWord(tail, eachCutWord...) || strings.ContainsAny(tail, "123456789") && hasWord(tail, " more line", "showing ", " char", " bytes")
}

// cutMarkInside returns the mark of a text whose middle was left out.
func cutMarkInside(text string) string {
	const near = 60
	for _, word := range []string{"truncated", "omitted", "elided", "skipped"} {
		if at := strings.Index(text, word); at >= 0 {
			if mark := cutInside().FindString(text[max(0, at-near):min(len(text), at+near)]); mark != "" {
				return mark
			}
		}
	}
	return ""
}

// measuredTrailer returns the words after a text if they name the length at which it stops. That needs no language.
func measuredTrailer(text string) string {
	if len(text) < shortestLimit {
		return ""
	}
	tail := text[max(0, len(text)-300):]
	if !namesNearly(tail, text) {
		return ""
	}
	mark := trailer().FindString(tail)
	stem := text[:len(text)-len(mark)]
	for _, length := range []int{len(stem), utf8.RuneCountInString(stem)} {
		if length >= shortestLimit && (namesNumber(mark, length) || namesNumber(mark, length+1)) { // it may have stopped at a space
			return mark
		}
	}
	return ""
}

// aside matches words in brackets that end a text, and are no link's address or closing tag.
var aside = onFirstUse(`[*_]?(?:\[[^\[\n]{4,150}\]|\([^(\n/]{4,150}\)|<\pL[^<\n=/]{3,100}>|（[^（\n]{2,60}）)[*_]?$`)

// asideAtLimit returns the words in brackets after a text that breaks off in mid-sentence, at a length too round for chance.
func asideAtLimit(text string) string {
	end, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, "*_"))
	if len(text) < shortestLimit || !strings.ContainsRune("])>）", end) {
		return ""
	}
	mark := aside().FindString(text[max(0, len(text)-200):])
	rest := text[:len(text)-len(mark)]
	for _, gap := range []string{"", " ", "\n", "\n\n"} {
		stem, ok := strings.CutSuffix(rest, gap)
		if mark != "" && ok && isLimit(utf8.RuneCountInString(stem)) && !strings.ContainsAny(stem[len(stem)-1:], ".!?:>]\n") {
			return mark
		}
	}
	return ""
}

// namesNearly is the quick test for measuredTrailer: tail has a number that is about the length of text.
func namesNearly(tail, text string) bool {
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(tail, ",", ""), func(r rune) bool { return r < '0' || r > '9' }) {
		if n, _ := strconv.Atoi(word); n >= shortestLimit && n < len(text) && n+len(tail) >= utf8.RuneCountInString(text) {
			return true
		}
	}
	return false
}

func namesNumber(words string, n int) bool {
	return slices.ContainsFunc(digits.FindAllString(words, -1), func(number string) bool { return strings.ReplaceAll(number, ",", "") == strconv.Itoa(n) })
}

// isQuoted reports whether a text seems to have been escaped as for JSON: its line ends or its quotes are, and none is bare.
func isQuoted(text string) bool {
	escapes := strings.Count(text, `\n`) + strings.Count(text, `\"`) + strings.Count(text, `\u003`)
	speaksOfThem := strings.Contains(text, ` \n`) || strings.Contains(text, `'\n`) || strings.Contains(text, "`\\n")
	return !speaksOfThem && escapes > 1 && json.Valid([]byte(`"`+text+`"`))
}

// saysCut reports whether a remark beside an object says that a text of it was cut.
func saysCut(remark string) bool {
	return remark != "" && cutAside().MatchString(remark) && !notCut.MatchString(remark)
}

// endsInRest reports whether a list's last item stands for others: "… and 20 more".
func endsInRest(list []any) bool {
	if len(list) < 2 {
		return false
	}
	last, _ := list[len(list)-1].(string)
	return len(last) < 80 && hasWord(last, "..", "…", " ", "[") && restOfList().MatchString(last)
}

var (
	// hidden matches a stand-in for what is named as a secret.
	hidden = regexp.MustCompile(`(?i)\*{3}|[•●]{3}|x{6,}$|redacted|^\W*(hidden|masked|encrypted|secret|sensitive|protected|concealed)\W*$|^\S{0,12}` + ellipsis + `\S{0,6}$`)
	// blotted matches one under any name: a word with one stretch of it blotted out, or that says so.
	blotted = regexp.MustCompile(`^(?:Bearer |Basic |\+\d+ )?[^\s*•●]*[*•●]{3}(?:[ .-]?[*•●])* ?[^\s*•●]*(?: \(\d+ \w+\))?$` +
		`|^[\W_]+\w*(?:REDACTED|MASKED|HIDDEN|BLANK_VALUE)[\w-]*\W*$|^REDACTED$|^[\[<(](?i:redacted|masked|hidden|encrypted|sensitive(?: value)?)[\]>)]$`)
	// redaction matches what a service puts in place of a part of a text.
	redaction = regexp.MustCompile(`\[(?:[A-Z]{1,20}[ _])?(?:REDACTED|MASKED|FILTERED)(?:[ _:-][\w -]{1,30})?\]|<(?i:redacted)(?:[ _:-][\w -]{1,30})?>|\*{3}REDACTED\*{3}`)
	// fence matches the opening of the frame that a server puts round what others wrote, to warn a model.
	fence = regexp.MustCompile(`(?i)[<\[«=-]+ ?(?:begin[ _-])?(?:external[ _-])?untrusted[^\n>\]»]{0,80}[>\]»=-]`)
)

// isMask reports whether a whole value stands in for one that the service hides.
func isMask(name, text string) bool {
	const longest = 300
	if value.SecretName(name) {
		return hidden.MatchString(text) || blotted.MatchString(text)
	}
	return len(text) <= longest && hasWord(text, "***", "•", "●", "redacted", "masked", "hidden", "encrypted", "sensitive", "blank_") && blotted.MatchString(text)
}

// fenceOf returns the opening of the frame that a text was put in, or "".
func fenceOf(text string) string {
	const near = 400
	head := text[:min(len(text), near)]
	if !hasWord(head, "untrusted") {
		return ""
	}
	at := fence.FindStringIndex(head)
	if at == nil || !hasWord(text[max(at[1], len(text)-near):], "untrusted") {
		return ""
	}
	return head[at[0]:at[1]]
}

// hasWord is the quick test that spares most texts and names a pattern. The words are in lower case.
func hasWord(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
