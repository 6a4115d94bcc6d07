package web

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestBrowserCommands(t *testing.T) {
	for _, tt := range []struct{ system, browser, display, want string }{
		{"linux", "", "", `[]`},
		{"linux", "", ":0", `[["xdg-open" "URL"] ["x-www-browser" "URL"]]`},
		{"darwin", "", "", `[["open" "URL"]]`},
		{"darwin", `open -a "Some Browser"`, "", `[["open" "-a" "Some Browser" "URL"]]`},
		{"linux", "one --app=%s -x" + string(os.PathListSeparator) + "two", "", `[["one" "--app=URL" "-x"] ["two" "URL"]]`},
	} {
		env := map[string]string{"BROWSER": tt.browser, "DISPLAY": tt.display}
		var got [][]string
		for _, words := range browserCommands(func(name string) string { return env[name] }, tt.system) {
			got = append(got, withAddress(words, "URL"))
		}
		if fmt.Sprintf("%q", got) != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}

func TestMissingBrowserKeepsTheAddressOutOfItsError(t *testing.T) {
	t.Setenv("BROWSER", "no-such-browser %s")
	err := OpenBrowser("http://127.0.0.1:1/SECRET")
	if err == nil || !strings.Contains(err.Error(), "no-such-browser") || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v", err)
	}
}
