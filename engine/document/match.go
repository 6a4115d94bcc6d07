package document

import (
	"encoding/binary"
	"slices"
	"strings"

	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// Lining up decides which line of a text is which line of the object, among the
// lines of one kind under one parent.
//
// Lines that read alike are paired first, wherever they are: with all that is
// under them, then by their own text, then by what is under them. The longest
// run of pairs that kept its order gives the anchors; the other pairs are moves.
// What is left between two anchors is paired in order, as edits. Last, a line
// that both moved and changed is recognised by its opening.
//
// A textbook diff is quadratic on texts that differ wholly, and sees no moves.
// Here every step is a hash look-up, a sort, or a table of bounded width.

// A node is an object or a line, with the signatures that lining up compares.
// Two nodes of one index read alike exactly when their signatures are equal.
type node struct {
	obj   *value.Object
	text  string
	lines [][]*node // for each of the form's kinds of line

	own, below, whole, opening signature
	children                   []signature // the whole of each line under it, sorted
}

// A signature is 0 where there is nothing to compare.
type signature int32

type index map[string]signature

func (x index) sign(text string) signature {
	if text != "" && x[text] == 0 {
		x[text] = signature(len(x) + 1)
	}
	return x[text]
}

func (x index) tree(f *form, obj *value.Object) *node {
	n := &node{obj: obj, lines: make([][]*node, len(f.lines))}
	var below []byte
	for i, sub := range f.lines {
		for _, line := range sub.in(obj) {
			child := x.tree(sub, line)
			n.lines[i], n.children = append(n.lines[i], child), append(n.children, child.whole)
			below = binary.AppendVarint(append(below, 0), int64(child.whole))
		}
	}
	if f.parent == nil {
		return n
	}
	slices.Sort(n.children)
	n.text = f.line(obj, nil)
	n.own, n.below = x.sign(n.text), x.sign(string(below))
	n.whole = n.own
	if len(below) > 0 {
		n.whole = x.sign(n.text + string(below))
	}
	w := writer{form: f, obj: obj}
	w.opening()
	if len(w.words) > 1 {
		n.opening = x.sign(strings.Join(w.words, " "))
	}
	return n
}

const unpaired = -1

// A matcher pairs old lines with new ones.
type matcher struct {
	old, new []*node
	from     []int // for each new line, the old one that it is, or unpaired
	taken    []bool
}

func newMatcher(old, new []*node) *matcher {
	return &matcher{old: old, new: new, from: slices.Repeat([]int{unpaired}, len(new)), taken: make([]bool, len(old))}
}

// lineUp returns, for each new line, the index of the old line that it is, or unpaired.
func lineUp(f *form, old, new []*node) []int {
	m := newMatcher(old, new)
	m.alike(func(n *node) signature { return n.whole })
	m.alike(func(n *node) signature { return n.own })
	m.alike(func(n *node) signature { return n.below })
	for _, g := range m.gaps() {
		if f.appendOnly() && len(g.new) > len(g.old) && g.new[len(g.new)-1] == len(new)-1 {
			g.new = g.new[:len(g.old)] // then the new lines come last, where the connector puts them
		}
		m.inOrder(g, 0, resemblance, func(_, _ *node) bool { return true })
	}
	m.alike(func(n *node) signature { return n.opening })
	return m.from
}

// byKey is lineUp for lines that carry their keys.
func byKey(f *form, old, new []*node) []int {
	m, keys := newMatcher(old, new), index{}
	m.inTurn(func(n *node) signature { return keys.sign(f.keyOf(n.obj)) })
	return m.from
}

// identify pairs the lines of two states of an object: by their keys, where the old ones have them.
func (f *form) identify(old, new []*node) []int {
	if slices.ContainsFunc(old, func(n *node) bool { return f.keyOf(n.obj) == "" }) {
		return lineUp(f, old, new)
	}
	return byKey(f, old, new)
}

func (m *matcher) pair(i, j int) { m.from[j], m.taken[i] = i, true }

// A gap holds the indexes of unpaired lines.
type gap struct{ old, new []int }

func (m *matcher) between(oldFrom, oldTo, newFrom, newTo int) (g gap) {
	for i := oldFrom; i < oldTo; i++ {
		if !m.taken[i] {
			g.old = append(g.old, i)
		}
	}
	for j := newFrom; j < newTo; j++ {
		if m.from[j] == unpaired {
			g.new = append(g.new, j)
		}
	}
	return g
}

func (m *matcher) left() gap { return m.between(0, len(m.old), 0, len(m.new)) }

// gaps returns the stretches that have lines on both sides.
func (m *matcher) gaps() []gap {
	return slices.DeleteFunc(m.stretches(), func(g gap) bool { return len(g.old) == 0 || len(g.new) == 0 })
}

// stretches returns what is unpaired between each two anchors.
func (m *matcher) stretches() (gaps []gap) {
	i, j := 0, 0
	for _, anchor := range append(textdiff.Rising(m.from), len(m.new)) {
		end := len(m.old)
		if anchor < len(m.new) {
			end = m.from[anchor]
		}
		if g := m.between(i, end, j, anchor); len(g.old)+len(g.new) > 0 {
			gaps = append(gaps, g)
		}
		i, j = end+1, anchor+1
	}
	return gaps
}

// slack is how far repeated lines may have shifted and still be aligned.
const slack = 8

// alike pairs lines that have the same signature. Lines that are the only ones
// of their kind go first, so that repeated ones are then told apart by their place.
func (m *matcher) alike(of func(*node) signature) {
	type count struct{ old, new, at int }
	counts, left := map[signature]count{}, m.left()
	for _, i := range left.old {
		c := counts[of(m.old[i])]
		counts[of(m.old[i])] = count{old: c.old + 1, at: i}
	}
	delete(counts, 0)
	for _, j := range left.new {
		if c, ok := counts[of(m.new[j])]; ok {
			c.new++
			counts[of(m.new[j])] = c
		}
	}
	repeats := false
	for _, j := range left.new {
		if c := counts[of(m.new[j])]; c.old == 1 && c.new == 1 {
			m.pair(c.at, j)
		} else if c.old > 0 {
			repeats = true
		}
	}
	if !repeats {
		return
	}
	same := func(a, b *node) bool { return of(a) != 0 && of(a) == of(b) }
	// An edit scores too, or a run of repeats would rather slide than be edited in place.
	score := func(a, b *node) int {
		if same(a, b) {
			return 2
		}
		return 1
	}
	for _, g := range m.gaps() {
		m.inOrder(m.trim(g, same), slack, score, same)
	}
	m.inTurn(of)
}

// trim pairs the lines that are the same at both ends of a gap, and returns its middle.
func (m *matcher) trim(g gap, same func(a, b *node) bool) gap {
	for len(g.old) > 0 && len(g.new) > 0 {
		i, j := len(g.old)-1, len(g.new)-1
		switch {
		case same(m.old[g.old[0]], m.new[g.new[0]]):
			m.pair(g.old[0], g.new[0])
			g = gap{g.old[1:], g.new[1:]}
		case same(m.old[g.old[i]], m.new[g.new[j]]):
			m.pair(g.old[i], g.new[j])
			g = gap{g.old[:i], g.new[:j]}
		default:
			return g
		}
	}
	return g
}

// inTurn pairs the nth old line of each signature with the nth new one.
func (m *matcher) inTurn(of func(*node) signature) {
	waiting, left := map[signature][]int{}, m.left()
	for _, i := range left.old {
		if s := of(m.old[i]); s != 0 {
			waiting[s] = append(waiting[s], i)
		}
	}
	for _, j := range left.new {
		if s := of(m.new[j]); len(waiting[s]) > 0 {
			m.pair(waiting[s][0], j)
			waiting[s] = waiting[s][1:]
		}
	}
}

// cellsPerLine bounds the table of inOrder, and so its time and memory.
const cellsPerLine = 64

// inOrder finds the pairs in g that keep their order and have the best total
// score, and makes those that keep accepts. Lines may shift by the difference
// in length, plus room. Where that is too many choices, they pair from the top.
func (m *matcher) inOrder(g gap, room int, score func(a, b *node) int, keep func(a, b *node) bool) {
	p, q := len(g.old), len(g.new)
	low, high := min(0, q-p)-room, max(0, q-p)+room
	width := min(high-low, q) + 1
	if width == 1 || p*width > cellsPerLine*(p+q) {
		low, high, width = 0, 0, 1
		p, q = min(p, q), min(p, q)
	}
	// best(i, j) is the best score of the old lines from i on with the new ones from j on.
	table := make([]int32, p*width)
	cell := func(i, j int) *int32 { return &table[i*width+j-max(0, i+low)] }
	best := func(i, j int) int32 {
		if i >= p || j >= q || j-i < low || j-i > high {
			return 0
		}
		return *cell(i, j)
	}
	paired := func(i, j int) int32 { return int32(score(m.old[g.old[i]], m.new[g.new[j]])) + best(i+1, j+1) }
	for i := p - 1; i >= 0; i-- {
		for j := min(q-1, i+high); j >= max(0, i+low); j-- {
			*cell(i, j) = max(paired(i, j), best(i+1, j), best(i, j+1))
		}
	}
	for i, j := 0, 0; i < p && j < q; {
		switch best(i, j) {
		case paired(i, j):
			if keep(m.old[g.old[i]], m.new[g.new[j]]) {
				m.pair(g.old[i], g.new[j])
			}
			i, j = i+1, j+1
		case best(i+1, j):
			i++
		default:
			j++
		}
	}
}

// resemblance scores two lines by how much of their text, at either end, and
// how many of their own lines they share. Any two lines score something.
func resemblance(a, b *node) int {
	const full = 100
	score := 1 + full*sharedEnds(a.text, b.text)/max(len(a.text), len(b.text), 1)
	shared := 0
	for x, y := a.children, b.children; len(x) > 0 && len(y) > 0; {
		switch {
		case x[0] == y[0]:
			shared, x, y = shared+1, x[1:], y[1:]
		case x[0] < y[0]:
			x = x[1:]
		default:
			y = y[1:]
		}
	}
	return score + 2*full*shared/max(len(a.children), len(b.children), 1)
}

func sharedEnds(a, b string) int {
	head, tail := textdiff.CommonEnds([]byte(a), []byte(b))
	return head + tail
}
