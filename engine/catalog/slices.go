package catalog

import "slices"

// appendNew appends the items that list does not have yet.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// filter returns a new slice of the items that keep accepts.
func filter[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// find returns the first item that matches, or nil.
func find[T any](list []*T, match func(*T) bool) *T {
	if at := slices.IndexFunc(list, match); at >= 0 {
		return list[at]
	}
	return nil
}

// count returns 1 for true, to rank by.
func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
