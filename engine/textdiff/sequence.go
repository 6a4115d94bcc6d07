package textdiff

import "sort"

// CommonEnds returns the lengths of the common prefix and suffix of a and b, which do not overlap.
func CommonEnds[T comparable](a, b []T) (head, tail int) {
	most := min(len(a), len(b))
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// Rising returns the places, in order, of a longest run of values that never falls. It passes over negative values.
// Given the old place of each line, those are the lines that have not moved.
func Rising(values []int) []int {
	var tails []int // tails[k] ends the best run of k+1 values so far
	previous := make([]int, len(values))
	for at, v := range values {
		if v < 0 {
			continue
		}
		k := sort.Search(len(tails), func(k int) bool { return values[tails[k]] > v })
		if k > 0 {
			previous[at] = tails[k-1]
		}
		if k == len(tails) {
			tails = append(tails, at)
		}
		tails[k] = at
	}
	for k := len(tails) - 1; k > 0; k-- {
		tails[k-1] = previous[tails[k]]
	}
	return tails
}
