package catalog

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

// The labels beside the real catalogs are model-labelled. Those that they call
// borderline write at most a local file, when asked to.
func TestNoRealWriteIsTakenForARead(t *testing.T) {
	for _, n := range inferAll(t, realCatalogs(t)) {
		raw, err := os.ReadFile("../../../shared/labels/" + n.Name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		var labels struct {
			Writes     []string `json:"writes"`
			Borderline []string `json:"borderline_writes"`
		}
		if err := json.Unmarshal(raw, &labels); err != nil {
			t.Fatal(err)
		}
		for _, tool := range labels.Writes {
			if n.Catalog.alwaysReads(tool) && !slices.Contains(labels.Borderline, tool) {
				t.Errorf("%s.%s is taken for a read: %s", n.Name, tool, n.Catalog.uses[tool][0].why)
			}
		}
	}
}

func TestAReportPastedIntoTheConfigChangesNothing(t *testing.T) {
	all := demos(t)
	if _, err := os.Stat("../../../shared/catalogs"); err == nil {
		all = append(all, inferAll(t, realCatalogs(t))...)
	}
	for _, n := range all {
		again, err := Infer(n.Catalog.Tools, corrections(n.Catalog.Report().String()))
		if err != nil {
			t.Fatalf("%s: %v", n.Name, err)
		}
		if !value.Equal(again.Report(), n.Catalog.Report()) || sketch(again.Collections, "") != sketch(n.Catalog.Collections, "") {
			t.Errorf("%s changed", n.Name)
		}
	}
}

func TestEveryRealToolCanBeLookedUp(t *testing.T) {
	all := inferAll(t, realCatalogs(t))
	for _, n := range all {
		whole := readOn(t, all, "api:"+n.Name)
		for _, tool := range n.Catalog.Tools {
			call := CodeName(n.Name) + n.Catalog.access(tool) + "("
			if !strings.Contains(whole, "\n"+call) || !strings.Contains("\n"+readOn(t, all, "api:"+n.Name+"."+tool.Name), "\n"+call) {
				t.Errorf("%s is not declared", call)
			}
		}
	}
}

func TestTheAPIIsSmallerThanTheToolLists(t *testing.T) {
	lists, own := realCatalogs(t), 0
	pair := map[string][]byte{"memory": lists["memory"], "filesystem": lists["filesystem"]}
	for _, raw := range pair {
		own += len(value.Marshal(value.MustParse(string(raw)).(*value.Object).Get("tools")))
	}
	text := Overview(inferAll(t, pair), 2000, 1<<20)[0]
	t.Logf("memory and filesystem: %d bytes, against %d of tool lists", len(text), own)
	if len(text)*10 > own*3 {
		t.Errorf("the API has %d bytes, over 30%% of the tool lists' %d: too little is left for the rules", len(text), own)
	}
}
