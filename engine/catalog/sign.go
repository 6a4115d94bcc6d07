package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the signs of an effect in what a tool says of itself: in any
// sentence of its description, and in the name or the description of an argument.
//
// A word alone shows nothing, since a read speaks of writes too: "List deleted
// files", "Use it before you update". So a sign is a clause that has the tool do the thing.

// effectVerbs change something whatever their object. The verbs of names that
// are left out also tell how a read works: it runs a query, sorts and converts.
var effectVerbs = setOf(`create insert add append attach upload update edit modify change alter write set save store put
	delete remove destroy drop unlink detach trash rename move assign transfer transition purge erase wipe clear prune revoke
	reset flush discard kill terminate cancel expire evict ban rotate send reply forward notify invite share publish post submit
	merge pay charge refund purchase buy sell withdraw trigger launch start restart deploy dispatch mark toggle close reopen
	complete archive restore activate deactivate lock unlock subscribe unsubscribe approve reject accept decline dismiss
	install upgrade stop pause resume revert register overwrite increment decrement pop dequeue enqueue consume acknowledge
	claim acquire reserve book commit schedule record flag finalize provision suspend renew reboot
	invalidate redeem void settle deposit debit credit deduct bill mint burn place enroll escalate initiate advance bump email
	regenerate reassign persist`)

// verbForms gives each of the effect verbs by its other forms: marks, marked, marking.
var verbForms = func() map[string]string {
	forms := map[string]string{"written": "write", "overwritten": "overwrite", "sent": "send", "paid": "pay", "bought": "buy", "sold": "sell", "withdrawn": "withdraw"}
	for verb := range effectVerbs {
		stem, doubled := strings.TrimSuffix(verb, "e"), verb+verb[len(verb)-1:]
		for _, form := range []string{verb, Plural(verb), stem + "ed", stem + "ing", doubled + "ed", doubled + "ing", strings.TrimSuffix(verb, "y") + "ied"} {
			forms[form] = verb
		}
	}
	return forms
}()

// Words that show what a clause is about.
var (
	subjects = setOf("this it that the tool call calling action operation endpoint function each every doing so which note warning and but")
	adverbs  = setOf("also then auto automatically immediately permanently optionally additionally silently atomically first will may always")
	objects  = setOf("a an the it its them their all any each every your one this that these those")
	alarms   = setOf("irreversible destructive idempotent not undone reversed side will destructs taken")
	// onlyVerbs are never nouns, so what follows one is its object even with no article.
	onlyVerbs = setOf("create delete remove destroy erase modify revoke send save persist")
	// aboutAnswer make the verb one of how the answer is got or shaped: "Removes the markup from the result".
	aboutAnswer = setOf(`result results output response responses answer filter filters query queries request requests search
		limit page pages pagination cursor offset default parameter parameters argument header headers format token tokens context`)
	// hedges make a clause one of what is not done, of what others do, or of what is looked for.
	hedges = setOf(`not no never without nothing cannot doesn don won t can could should would must you use using useful see instead
		before until whether who what where how that which whose`)
)

var (
	clauseEnd = regexp.MustCompile(`[.!?;:](?:\s|$)|[\n()]| [-–—] `)
	// "Get a message and mark it as read"
	alsoWrites = regexp.MustCompile(`(?i)\b(?:and|or|then|also|will)(?: then| also| optionally| automatically)?,? ` +
		`(?:create|update|delete|remove|mark|modif(?:y|ie)|send|save|write|clear|reset|consume|acknowledge|increment|archive|set)s? ` +
		`(?:it|them|an?|the|one|its|their|all|each|as|to)\b`)
	// "It is created if it does not exist"
	makesIfAbsent = regexp.MustCompile(`(?i)\bcreat(?:es?|ed|ing)\b[^.]{0,40}\bif\b[^.]{0,30}(?:not|n't|none|missing|needed|absent)` +
		`|\b(?:mark|flag)s? (?:\w+ ){0,3}as (?:read|seen)|\b(?:is|are|be|gets?) (?:\w+ )?(?:marked|flagged) (?:as )?(?:read|seen)` +
		`|\b(?:will not|won't|never) be (?:returned|delivered|shown) again|\bself-destructs` +
		`|\b(?:is|are|gets?) (?:removed|deleted|taken) (?:from|off) the (?:queue|inbox|mailbox|stack|buffer)|\b(?:is|gets) created (?:when|if) (?:there is )?no`)
	// "Get a token. This revokes the old one.", "(increments the counter)"
	sideEffect = regexp.MustCompile(`(?im)(?:[.;(:] ?|^)(?:(?:this|it|calling (?:this|it)|each call)(?: tool| call| action)? (?:also )?|also )?` +
		`(?:deletes|removes|revokes|invalidates|rotates|increments|decrements|consumes|clears|resets|reserves|locks|charges|modifies|overwrites) ` +
		`(?:the|an?|it|its|them|all|any|your)\b` +
		`|\b(?:is|are|will be) (?:then )?(?:deleted|removed|consumed|cleared|revoked|invalidated) (?:after|once|when) (?:it is |they are |being )?(?:read|return|retriev|fetch)`)
	// "Liefert die Nummer und erhöht den Zähler", "Lit le message puis le supprime"
	effectAbroad = regexp.MustCompile(`(?i)(?:^|[.;] |\b(?:und|et|puis|y|e|luego|depois) )(?:l[aeo]s? )?` +
		`(?:erhöht|löscht|entfernt|markiert|erstellt|ändert|sendet|speichert|reserviert|supprime|efface|marque|crée|modifie|envoie|incrémente|enregistre|réserve` +
		`|elimina|borra|marca|crea|modifica|envía|envia|incrementa|guarda|reserva|exclui|apaga|cria|cancella|invia)(?: (?:d(?:en|ie|as)|eine?n?|sie|es|ihn|l[aeo]s?|el|il|[oa]s?|un[aeo]?|uma?|comme|como|ensuite)\b| l['’]|\.|$)` +
		`|[并並](?:将其|且)?(?:删除|刪除|标记|標記|清空|更新|创建)|(?:削除|更新|作成|送信)します|既読に`)
	// "This cannot be undone"
	warning = regexp.MustCompile(`(?i)\b(?:this|it|action|operation|call|tool) (?:is (?:an? )?(?:irreversible|destructive|not idempotent|not read.only)` +
		`|(?:cannot|can't|can not) be (?:undone|reversed)|has (?:an? |the )?side.effect)|(?:^|[.\n(] ?|\bas a )side.effects?(?:[:,] ?[^n ]| is\b)` +
		`|\bwill (?:receive|get) an? (?:\w+ )?(?:e-?mail|notification|sms|refund|invit)`)
)

// tellsOfEffect reports whether some clause of a description has the tool change something.
func tellsOfEffect(description string) bool {
	if !isEnglish(description) && effectAbroad.MatchString(description) {
		return true
	}
	if !slices.ContainsFunc(split(description), func(word string) bool { return verbForms[word] != "" || alarms[word] }) {
		return false // most descriptions end here, before the slow patterns
	}
	if makesIfAbsent.MatchString(description) || sideEffect.MatchString(description) {
		return true
	}
	for _, clause := range clauseEnd.Split(description, -1) {
		if hasEffect(split(clause)) {
			return true
		}
	}
	return warning.MatchString(description)
}

// isEnglish is the quick test that spares most descriptions the patterns of other languages.
func isEnglish(description string) bool {
	return mentions(description, " the ", " of ", " for ", " and ", " by ", " to ", " from ", " with ")
}

// hasEffect reports whether a verb of the clause is done by the call.
func hasEffect(words []string) bool {
	for at, word := range words {
		if hedges[word] && (at > 0 || !subjects[word]) {
			return false
		}
		if verbForms[word] == "" {
			continue
		}
		before, after := words[:at], words[at+1:]
		if isDoneTo(before, word) && !aboutAnswer.hasAny(words) || isDoneBy(before, word, after) && !aboutAnswer.hasAny(after[:min(len(after), 6)]) {
			return true
		}
	}
	return false
}

// isDoneTo reports whether a verb is in a passive of what follows the call: "will be changed", "is then deleted".
func isDoneTo(before []string, word string) bool {
	plain := adverbs.without(before)
	if len(plain) == 0 || strings.HasSuffix(word, "ing") {
		return false
	}
	switch plain[len(plain)-1] {
	case "be":
		return slices.Contains(before, "will")
	case "is", "are":
		return adverbs[before[len(before)-1]] && !slices.Contains(before, "if") && !slices.Contains(before, "when")
	}
	return false
}

// isDoneBy reports whether the tool is a verb's subject: "This also locks the row", "… and charges the card", "…, removing it".
func isDoneBy(before []string, word string, after []string) bool {
	if len(after) == 0 {
		return false
	}
	plain := adverbs.without(before)
	opens, stressed := subjects.hasAll(plain), len(before) > 0 && adverbs[before[len(before)-1]]
	joined := len(plain) > 0 && plain[len(plain)-1] == "and"
	switch verb := verbForms[word]; {
	case strings.HasSuffix(word, "ing"):
		return len(before) > 0 && (after[0] == "it" || after[0] == "them")
	case word == verb && opens && len(before) > 0 && !joined:
		return slices.Contains(before, "will") || stressed && objects[after[0]]
	case word == verb:
		return joined && (objects[after[0]] || stressed || onlyVerbs[verb]) && isReadVerb(singular(before[0])) && !slices.Contains(before, "to")
	case word == Plural(verb):
		return (opens || joined) && (objects[after[0]] || stressed || joined && onlyVerbs[verb] || slices.Contains(before, "this") || slices.Contains(before, "it"))
	}
	return false
}

// mayHaveEffect is the test for a tool of which only the description says that it reads. Any verb of an effect in its name counts.
func (u *use) mayHaveEffect() bool {
	name := split(u.tool.Name)
	if slices.ContainsFunc(name, func(word string) bool { return effectVerbs[word] && !nounLike[word] }) {
		return true
	}
	// Everything returns something. That tells what a tool is for only if it is what the name says.
	said := nounOf(split(opening(u.tool.Description)))
	return len(said) > 0 && said[0] == "return" && len(u.noun) > 1 && u.verb == "" && !slices.Contains(said, u.noun[0]) && !statusWords[u.noun.head()]
}

var (
	// selectors start the name of a flag that picks what is shown: includeArchive, can_edit.
	selectors = setOf("include show with exclude is has can only skip no for by filter hide ignore allow use")
	// "Whether to delete it afterwards", "If true, mark them"
	flagOpening = regexp.MustCompile(`(?i)^\W*(?:optional\W+)?(?:whether (?:or not )?to|(?:if|when|set to) (?:set to )?(?:true|set|enabled|given|provided),?(?: to)?) `)
	// "Also email it to this address", "Where to move it after reading"
	afterwards = regexp.MustCompile(`(?i)^\W*also\b|\bafter (?:reading|fetching|retriev|it is (?:read|fetched))`)
	flagIsOff  = regexp.MustCompile(`(?i)\b(?:(?:if|when) (?:set to )?(?:false|omitted|not set|unset)|otherwise|by default),? ([^.]*)`)
	// writeArgs are only of use to a call that changes something.
	writeArgs = setOf("dryrun idempotencykey confirm confirmed")
)

// namesEffect reports whether a flag is named for an effect: auto_create, and_delete.
func (p *param) namesEffect() bool {
	words := split(p.name)
	if len(words) == 0 || selectors[words[0]] {
		return false
	}
	if !p.schema.Is("boolean") {
		return len(words) > 1 && (words[0] == "mark" || words[0] == "set" && !keyFollows(words))
	}
	return writingSwitches[p.words[0]] || slices.ContainsFunc(words, func(word string) bool { return effectVerbs[word] && !nounLike[word] })
}

// keyFollows tells the id of a set, in set_id, from something to set.
func keyFollows(words []string) bool { return keyWords[words[len(words)-1]] != 0 || words[1] == "code" }

// describesEffect reports whether an argument is said to change something when it is given.
func (p *param) describesEffect() bool {
	text := p.schema.Description()
	if len(p.words) == 0 || selectors[p.words[0]] {
		return false
	}
	lead := flagOpening.FindString(text)
	if lead == "" && !p.schema.Is("boolean") {
		return afterwards.MatchString(text) && effectVerbs[p.words[0]]
	}
	words := split(firstSentence(text[len(lead):]))
	plain := adverbs.without(words)
	orders := len(plain) > 1 && verbForms[plain[0]] != "" && !strings.HasSuffix(plain[0], "ed") && plain[0] != "set"
	return orders && !aboutAnswer.hasAny(words) && !hedges.hasAny(words) || hasEffect(words)
}

// writesUnlessTold reports whether an argument shows that the call changes something as it stands.
func (p *param) writesUnlessTold() bool {
	if p.switchesToWriting() && p.schema.Default() == true {
		return true
	}
	off := flagIsOff.FindStringSubmatch(p.schema.Description())
	return off != nil && p.schema.Is("boolean") && (hasEffect(split(off[1])) || makesIfAbsent.MatchString(off[1]))
}
