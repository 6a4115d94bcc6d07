package record

import (
	"regexp"
	"slices"

	"mcpdelta/engine/value"
)

// This file holds the rules that were fitted to the habits of one product. They
// apply to any connector that shows the same habit. TestHabits has a row for each.

var (
	// readNames gives the name that a field is read under, where no spelling rule leads to it.
	readNames = map[string]string{
		"description": "desc", // Trello
	}
	// idPrefix makes the name that an id is read under: idList, for listId.
	idPrefix = "id" // Trello
	// dateSuffix ends a field that may be read under the rest of its name: due, for due_date.
	dateSuffix = "date" // Todoist
	// idMembers are those by which an object is taken as an id.
	idMembers = []string{"id", "accountId" /* Jira */, "number", "value"}
	// choiceTargets are the paths at which a transition names the state that it leads to.
	choiceTargets = [][]string{{"to", "name"}, {"to"}, {"to_status"}, {"toStatus"}, {"name"}} // Jira
	// noValue are the texts by which a store may say that a key has none.
	noValue = []string{"null", "nil", "(nil)" /* Redis */, "None", "undefined"}
	// serviceMembers match, folded, the members of a map that only a service can have put there.
	serviceMembers = regexp.MustCompile(`^(?:issuetype|customfield\d+)$` + // Jira
		`|^hs(?:objectid|lastmodifieddate)$`) // HubSpot
)

// holdsServiceMembers reports whether a map holds what the service keeps. An update can't be replacing such a map.
func holdsServiceMembers(held *value.Object) bool {
	return slices.ContainsFunc(held.Keys(), func(name string) bool {
		member := held.Obj(name)
		typed := member.Has("id") && member.Has(member.Str("type")) // Notion
		return typed || serviceMembers.MatchString(value.Fold(name))
	})
}
