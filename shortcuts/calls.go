package shortcuts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var recipeCall = regexp.MustCompile(`\brecipes\s*(?:\??\.\s*|\[\s*["'\x60])([\pL\pN_$]+)`)

// called returns the recipes that code names. It parses nothing, because the
// code may be a stranger's, so it also finds a name in a comment, and misses
// one that is computed.
func called(code string) (names []string) {
	for _, match := range recipeCall.FindAllStringSubmatch(code, -1) {
		names = append(names, match[1])
	}
	return names
}

// Reached returns the shortcuts that code names, and those that they name in turn.
func (s *Set) Reached(code string) (reached []*Entry) {
	for names := called(code); len(names) > 0; names = names[1:] {
		if entry := s.find(names[0]); entry != nil && !slices.Contains(reached, entry) {
			reached, names = append(reached, entry), append(names, called(entry.Code)...)
		}
	}
	return reached
}

// Callers returns, by name, the other shortcuts that call each one.
func (s *Set) Callers() map[string][]string {
	callers := map[string][]string{}
	for _, entry := range s.Shortcuts {
		for _, name := range called(entry.Code) {
			if name != entry.Name && !slices.Contains(callers[name], entry.Name) {
				callers[name] = append(callers[name], entry.Name)
			}
		}
	}
	return callers
}

// callersOf warns of the other shortcuts that call one by name, or returns "".
func (s *Set) callersOf(name string) string {
	callers := s.Callers()[name]
	if callers == nil {
		return ""
	}
	return fmt.Sprintf("\n! recipes.%s is still called by: %s", name, strings.Join(callers, ", "))
}
