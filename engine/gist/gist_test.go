package gist

import (
	"reflect"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestDeedsOfAMovedFolderAndAnEdit(t *testing.T) {
	folder, file := value.Of("type", "folder"), value.Of("type", "file", "sha256", "1", "content", "a")
	disk := func(name string, before, after *value.Object) Object {
		return Object{Collection: diskCollection, Name: name, Before: before, After: after}
	}
	objects := []Object{
		disk("/n.txt", file, value.Of("type", "file", "sha256", "2", "content", "b")),
		disk("/old", folder, nil), disk("/old/a", file, nil), disk("/older", file, nil), disk("/new", nil, folder), disk("/new/a", nil, file),
	}
	want := []Deed{
		{Kind: Deleted, Noun: "file", Count: 1, Name: "/older"},
		{Kind: Moved, Noun: "folder", Count: 1, Name: "/new", From: "/old"},
		{Kind: Moved, Noun: "file", Count: 1, Name: "/new/a", From: "/old/a"},
		{Kind: Changed, Noun: "file", Count: 1, Name: "/n.txt", Fields: []string{"content"}},
	}
	if got := Deeds(JoinMoves(objects, [][2]string{{"/old", "/via"}, {"/via", "/new"}})); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestNoTextIsCutBeforeItIsMasked(t *testing.T) {
	long := strings.Repeat("x", longestText-3) + "hunter2"
	g := &Gist{Cause: long + long, Deeds: Deeds([]Object{{Name: "hunter2", After: value.Of("title", long)}})}
	g.AddCall("send", Subject(value.Of("body", "b", "channel_id", "hunter2")))
	g.AddCall("post", Subject(value.Of("url", long)))
	masked := g.Masked(func(text string) string { return strings.ReplaceAll(text, "hunter2", "*") })
	texts := masked.Cause + masked.Deeds[0].Name + masked.Deeds[0].Title + masked.Calls[1].Subject
	if strings.Contains(texts, "hun") || masked.Calls[0].Subject != "*" {
		t.Errorf("got %+v", masked)
	}
}

func TestSubjectIsNeverASecret(t *testing.T) {
	if got := Subject(value.Of("api_key", "1234", "paid", "yes", "repoName", "shop")); got != "shop" {
		t.Errorf("got %q", got)
	}
}
