package bench

import (
	"strconv"

	"mcpdelta/engine/value"
)

// These read what a service answered. They panic on what they do not expect, which fails the test.

func object(text string) *value.Object { return value.MustParse(text).(*value.Object) }

// items returns the objects of a list, which may be null.
func items(list any) (objects []*value.Object) {
	all, _ := list.([]any)
	for _, item := range all {
		objects = append(objects, item.(*value.Object))
	}
	return objects
}

func column(list any, name string) (texts []string) {
	for _, item := range items(list) {
		texts = append(texts, value.Text(item.Get(name)))
	}
	return texts
}

func integer(v any) int {
	n, err := strconv.Atoi(value.Text(v))
	if err != nil {
		panic(err)
	}
	return n
}

// pairsOf returns an object as value.Of takes it.
func pairsOf(o *value.Object) (pairs []any) {
	for name, v := range o.All() {
		pairs = append(pairs, name, v)
	}
	return pairs
}
