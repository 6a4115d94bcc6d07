package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

var (
	// moneyWords tell that a word with other senses, as in git_checkout, is meant in its money sense.
	moneyWords = setOf("money fund funds amount currency price payment payments invoice cart card wallet bank balance usd eur")
	// plainMoneyNouns have no other sense.
	plainMoneyNouns = setOf("payment payout refund purchase money fund donation")
	twoWayPayVerbs  = setOf("checkout capture transfer wire swap")
)

// Pays reports whether a call may move money, or commit to it. Where that is in doubt, it does.
func (c *Catalog) Pays(tool string, args *value.Object) bool {
	u := c.useFor(tool, args)
	if u == nil || c.IsRead(tool, args) {
		return u == nil
	}
	name := split(u.tool.Name + " " + u.action)
	given := split(strings.Join(args.Keys(), " "))
	aboutMoney := moneyWords.hasAny(slices.Concat(name, given, split(firstSentence(u.tool.Description))))
	paysByVerb := func(verb string) bool {
		if twoWayPayVerbs[verb] {
			return aboutMoney
		}
		return payVerbs[verb]
	}
	switch {
	case paysByVerb(u.verb) || paysByVerb(u.tool.described()) && u.action == "":
		return true
	case deleteVerbs[u.verb] || updateVerbs[u.verb]:
		return false
	case plainMoneyNouns.hasAny(u.noun) || slices.ContainsFunc(name, paysByVerb):
		return true
	}
	return paidNouns[u.noun.head()] || sendVerbs[u.verb] && slices.Contains(given, "amount")
}
