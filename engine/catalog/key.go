package catalog

import (
	"slices"
	"strings"
)

// A keyKind is a set of the ways in which an argument identifies something.
type keyKind uint8

const (
	byID keyKind = 1 << iota
	byNumber
	byHash
	byCode
	byName
	byPath

	// An argument named by the noun alone, such as ticket, takes whatever the key is.
	byAny = byID | byNumber | byHash | byCode | byName | byPath
	// The service gives these keys; the caller chooses the others.
	given = byID | byNumber | byHash
)

// kindOfWords returns the kinds that the words name, or 0 if any names something else.
func kindOfWords(words []string) keyKind {
	var kind keyKind
	for _, word := range words {
		if keyWords[word] == 0 && !keyFillers[word] && word != "node" {
			return 0
		}
		kind |= keyWords[word]
	}
	return kind
}

// A naming is how an argument's name identifies one kind of thing.
type naming struct {
	kind keyKind // 0: it does not
	// words counts the words of the noun that it repeats, from the end: 0 for id, 1 for comment_id.
	words int
}

// names reads p's name as the key of an n: comment_id, idComment, comment or id.
func (p *param) names(n noun) naming {
	if !p.plain || len(p.words) == 0 {
		return naming{}
	}
	for start := range n {
		tail := n[start:]
		if rest, ok := p.words.after(tail); ok && len(rest) == 0 {
			return naming{byAny, len(tail)}
		} else if ok && kindOfWords(rest) != 0 {
			return naming{kindOfWords(rest), len(tail)}
		}
		if p.words[0] == "id" && p.words[1:].is(tail) {
			return naming{byID, len(tail)}
		}
		if len(p.words) == 1 && endsWith(p.fold, "id", "name") && keyWords[p.fold] == 0 { // userid, username
			if word, ok := strings.CutPrefix(p.fold, tail.id()); ok && keyWords[word] != 0 {
				return naming{keyWords[word], len(tail)}
			}
		}
	}
	return naming{kind: kindOfWords(p.words)}
}

// qualifies reports whether p requires the id of an n under a fuller name: messageRuleId, for a mail rule.
func (p *param) qualifies(n noun) bool {
	of := stem(p.words)
	return p.required && len(of) > 1 && len(n) > 1 && of.head() == n.head() && p.kind() == byID && p.scalar() && !relations.hasAny(of)
}

// kind returns the kind of key that p's name ends with, whatever it is the key of.
func (p *param) kind() keyKind {
	if len(p.words) > 1 && p.words[0] == "id" {
		return byID
	}
	var kind keyKind
	for _, word := range slices.Backward(p.words) {
		if keyWords[word] == 0 && !keyFillers[word] {
			break
		}
		kind |= keyWords[word]
	}
	return kind
}

// points reports whether p looks like the key of some other thing: project_id, owner.
func (p *param) points() bool {
	of := stem(p.words)
	if p.fold == "code" || len(of) == 0 && p.kind() == byCode { // only "Project code" says whose it is
		about := fillers.without(split(firstSentence(p.schema.Description())))
		return p.scalar() && len(about) > 1 && containers[about[0]] && about[1] == p.fold
	}
	return p.scalar() && len(of) > 0 && (p.kind()&(given|byCode) != 0 || containers[of.head()])
}

// respells reports whether p is another kind of key for the same thing: projectKey, for projectId.
func (p *param) respells(name string) bool {
	return p.points() && stem(p.words).is(stem(nounOf(split(name))))
}

// stem returns what a key's name says it is the key of: project, for project_id.
func stem(words noun) noun {
	return filter(words, func(word string) bool { return keyWords[word] == 0 && !keyFillers[word] })
}

// keyAmong returns the argument that best identifies one n, and its kind, or nil.
func keyAmong(params []*param, n noun, kinds keyKind) (*param, keyKind) {
	var best *param
	var bestKind keyKind
	most := 0
	for _, p := range params {
		named := p.names(n)
		if named.kind == 0 && p.qualifies(n) && len(filter(params, func(p *param) bool { return p.required && stem(p.words).head() == n.head() })) == 1 {
			named.kind = byID
		}
		if named.kind&kinds == 0 || p.schema.Enum() != nil || p.ambient && named.kind&given == 0 || named.kind == byAny && p.holdsText() {
			continue
		}
		score := 1 + named.words
		if named.kind != byAny && named.kind&(byID|byNumber|byCode) != 0 { // beside a path, a sha is a revision
			score += 10
		}
		if p.required {
			score += 20
		}
		if !p.scalar() {
			score--
		}
		if score > most || best == nil {
			best, bestKind, most = p, named.kind, score
		}
	}
	return best, bestKind
}

// key returns the argument that picks the object that the use acts on, or nil.
func (u *use) key() (*param, keyKind) { return keyAmong(u.params, u.noun, byAny) }

// holdsText reports whether p is described as prose, as in set_comment {comment}.
func (p *param) holdsText() bool {
	words := split(firstSentence(p.schema.Description()))
	return bodyArgs.hasAny(words) && !slices.ContainsFunc(nounOf(words), func(word string) bool { return keyWords[word] != 0 })
}

// holdsIDs reports whether p takes ids though its name does not say so, as in add_issues {issues}.
func (p *param) holdsIDs() bool {
	words := nounOf(split(p.schema.Description() + " " + p.one().Description()))
	return p.kind() == 0 && !slices.Contains(words, "name") && slices.ContainsFunc(words, func(word string) bool { return keyWords[word] == byID })
}
