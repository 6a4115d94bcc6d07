package record

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"mcpdelta/engine/family/familytest"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestTheSuite(t *testing.T) {
	do := familytest.Do
	tools := testkit.Catalog(t, "list_labels()", "get_label(name)", "create_label(name, color, about?)", "update_label(name, color?, about?)", "delete_label(name)")
	familytest.Run(t, func(testing.TB) *familytest.Service {
		labels := map[string]*value.Object{
			"bug":  value.Of("name", "bug", "color", "red", "about", "Something is broken"),
			"idea": value.Of("name", "idea", "color", "blue", "about", "Something to try"),
		}
		blurred := false
		show := func(name string) any {
			label := labels[name].Copy()
			if about := label.Str("about"); blurred && len(about) > 9 {
				label.Set("about", about[:9])
				label.Set("aboutTruncated", true)
			}
			return label
		}
		list := func(show func(string) any) []any {
			all := []any{}
			for _, name := range slices.Sorted(maps.Keys(labels)) {
				all = append(all, show(name))
			}
			return all
		}
		return &familytest.Service{
			Families: []resource.Family{Family{}}, Binding: resource.Binding{Catalog: tools},
			Call: func(tool string, args *value.Object) (any, error) {
				switch name := args.Str("name"); {
				case tool == "list_labels":
					return list(show), nil
				case tool == "create_label":
					labels[name] = value.Of("name", name, "color", args.Get("color"), "about", args.Str("about"))
				case labels[name] == nil:
					return nil, errors.New("label not found")
				case tool == "delete_label":
					delete(labels, name)
					return value.Of("ok", true), nil
				case tool == "update_label":
					for field, v := range args.All() {
						labels[name].Set(field, v)
					}
				}
				return show(args.Str("name")), nil
			},
			Holds: func() string { return value.Literal(list(func(name string) any { return labels[name] })) },
			Tasks: map[string][]familytest.Call{
				"update": {do("update_label", "name", "bug", "about", "Fix it"), do("update_label", "name", "idea", "color", "green")},
				"a mix": {
					do("update_label", "name", "bug", "about", "Fix it"), do("create_label", "name", "ui", "color", "pink"),
					do("delete_label", "name", "idea"), do("update_label", "name", "ui", "color", "grey"),
				},
			},
			Colleague: func(string) { labels["bug"].Set("about", familytest.Mark) },
			Blur: func(string) bool {
				blurred = true
				return true
			},
		}
	})
}
