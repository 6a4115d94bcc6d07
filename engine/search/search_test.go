package search

import "testing"

func TestWhatIsFound(t *testing.T) {
	text := Prepare("Created ticket T-7 “Note 17”", "due 2026-10-07 at 12:07\nd_7ab3c9 v2.7", "Émile’s  STRASSE, e\u0301te\u0301", "Checkout gives 404.", "東京の会議 7 回", "acme/app/9")
	for typed, want := range map[string]bool{
		"": true, `""`: true, "created": true, "emile": true, "ÉMILE'S": true, "straße": true, "été": true, "会議": true, "emile zebra": false,
		`"created ticket"`: true, `“emile's strasse”`: true, `"ticket created"`: false, `"checkout giv`: true, `"note 1"`: false,
		"Note 17": true, "Note 7": false, "Note 1": false, "checkout 404": true, "404 checkout": true, "9": true, "10": false, "07": false,
		"t-7": true, "t-77": false, "2026-10-07": true, "2026-10": true, "d_7ab3": true, "2.7": true,
	} {
		if got := len(Parse(typed).Without(text)) == 0; got != want {
			t.Errorf("%s: found is %t", typed, got)
		}
	}
}
