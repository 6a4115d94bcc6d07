package gist

import (
	"fmt"
	"testing"

	"mcpdelta/engine/value"
)

func TestReplacementsHideNoOtherArgument(t *testing.T) {
	for args, want := range map[string]string{
		`{"path": "a", "old_string": "x", "new_string": "y"}`:          `[{ x y}] {"path":"a"}`,
		`{"edits": [{"oldText": "x", "newText": ""}], "dryRun": true}`: `[{edits 1 x }] {"dryRun":true}`,
		`{"edits": [{"find": "x", "replace": "y", "regex": true}]}`:    `[{edits 1 x y}] {"edits":[{"find":"x","replace":"y","regex":true}]}`,
		`{"edits": [7, {"find": "x", "replace": "y"}]}`:                `[{edits 2 x y}] {"edits":[7,{"find":"x","replace":"y"}]}`,
		`{"search": "x", "replace": true, "ids": []}`:                  `[] {"search":"x","replace":true,"ids":[]}`,
	} {
		if got := fmt.Sprint(Replacements(value.AsObject(value.MustParse(args)))); got != want {
			t.Errorf("%s gives %s, want %s", args, got, want)
		}
	}
}
