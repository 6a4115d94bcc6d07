package mcpserver

import (
	"strings"
	"testing"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/services"
	"mcpdelta/engine/testkit"
)

func TestWriteSaysWhereTheFormsAreThatDoNotFit(t *testing.T) {
	lab, err := demo.New("testlab", demo.Options{})
	testkit.Must(t, err)
	tools, err := catalog.ParseTools(lab.Tools())
	testkit.Must(t, err)
	inferred, err := catalog.Infer(tools, catalog.Corrections{})
	testkit.Must(t, err)
	d := documents{services.DocumentSet{Connector: "lab", Kinds: inferred.Collections}}
	for room, whole := range map[int]bool{1000: false, 4096: true} {
		about := d.aboutWrite(room)
		testkit.Contains(t, about, "Limits: execution can't be changed or deleted.", "folder <test>")
		if len(about) > room || strings.Contains(about, "ACTION: openUrl") != whole || strings.HasSuffix(about, `read ["?"].`) == whole {
			t.Errorf("in %d bytes:\n%s", room, about)
		}
	}
}

func TestToolPrefixesAreSafeAndDistinct(t *testing.T) {
	earlier := []tool{{name: "a_b_read"}}
	for name, want := range map[string]string{
		"cerberus": "cerberus_", "a-b": "a_b2_", "delta": "delta2_", "1é": "c1__", strings.Repeat("x", 80): strings.Repeat("x", 30) + "_",
	} {
		if got := toolPrefix(name, earlier); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}
