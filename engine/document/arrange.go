package document

import (
	"slices"
	"strings"
	"unicode"

	"mcpdelta/engine/value"
)

// unplaced are the slots of a line that have no place yet.
type unplaced []*slot

// pick takes the first slot that fits, or returns nil.
func (u *unplaced) pick(fits func(*slot) bool) *slot {
	i := slices.IndexFunc(*u, fits)
	if i < 0 {
		return nil
	}
	s := (*u)[i]
	*u = slices.Delete(*u, i, i+1)
	return s
}

func (u *unplaced) pickValues(fits func(*slot) bool) (found []*slot) {
	for len(found) < mostValues {
		s := u.pick(fits)
		if s == nil {
			break
		}
		found = append(found, s)
	}
	return found
}

// pickWord takes an enum that fits. Many servers list such words only in prose,
// so it otherwise takes a text of one of those names, if the line has values to follow it.
func (u *unplaced) pickWord(fits, follows func(*slot) bool, names ...string) *slot {
	if s := u.pick(func(s *slot) bool { return len(s.words) > 0 && fits(s) }); s != nil || !slices.ContainsFunc(*u, follows) {
		return s
	}
	s := u.pick(func(s *slot) bool {
		return s.schema.Is("string") && s.schema.Enum() == nil && s.called(names...) && fits(s)
	})
	if s != nil {
		s.open = true
	}
	return s
}

func (s *slot) called(names ...string) bool { return slices.Contains(names, value.Fold(s.name)) }

func (s *slot) isValue() bool { return s.operand() && s.about("value") }

func (s *slot) ofCondition() bool { return s.about("condition") }

func (s *slot) isConditionValue() bool { return s.operand() && s.ofCondition() }

// arrange gives a line's main fields their places.
func (f *form) arrange() {
	free, own := unplaced(slices.Clone(f.slots)), lastWord(f.c.Name)
	f.name = free.pick(func(s *slot) bool { return s.isKey && s.scalar() })
	if _, isSetting := abbreviations[own]; f.name == nil && isSetting && slices.ContainsFunc(free, (*slot).isValue) {
		f.name = free.pick(func(s *slot) bool { return s.required && s.scalar() && s.called("name", own) })
	}
	var wordNames []string
	if f.name != nil {
		wordNames = []string{"type"}
	} else if !slices.Contains(bodyNames, own) {
		wordNames = []string{own}
	}
	f.main.word = free.pickWord(func(s *slot) bool { return s.required && !s.ofCondition() }, (*slot).isValue, wordNames...)
	f.condition.word = free.pickWord((*slot).ofCondition, (*slot).isConditionValue, "conditionoperator", "condition")
	if f.condition.word != nil {
		f.condition.values = free.pickValues((*slot).isConditionValue)
	}
	f.findNeutrals()
	for _, name := range titleNames {
		if f.title == nil {
			f.title = free.pick(func(s *slot) bool { return s.called(name) && s.schema.Allows("string") })
		}
	}
	f.main.values = free.pickValues(func(s *slot) bool { return s.scalar() && (s.required || s.isValue() || s.called(bodyNames...)) })
}

// findNeutrals gives the options that state no default the value that does
// nothing, where their names tell it: a condition of always, a wait of 0.
func (f *form) findNeutrals() {
	for _, s := range f.slots {
		switch {
		case s.required || s.initial != nil:
		case s == f.condition.word && s.isWord(alwaysWord):
			s.neutral = alwaysWord
		case s.schema.Is("number") && slices.ContainsFunc(delayNames, s.about):
			s.neutral = value.Int(0)
		}
	}
}

// isVerb reports whether word opens a line of this kind in the place of its keyword.
func (f *form) isVerb(word string) bool {
	if !f.anyVerb {
		return f.verbs[word]
	}
	root := f
	for root.parent != nil {
		root = root.parent
	}
	return f.main.word.isWord(word) && startsWithLetter(word) && root.anywhere(word) == nil
}

// wordFix says what goes in the place of a word.
func (s *slot) wordFix() string {
	if s.open {
		return "write its " + s.label + " as one word, without quotes"
	}
	return "write one of " + some(s.words)
}

func startsWithLetter(word string) bool { return strings.IndexFunc(word, unicode.IsLetter) == 0 }
