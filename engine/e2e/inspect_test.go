package e2e

import (
	"regexp"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
)

func TestInspectSaysOfEachWriteWhatItsPlanSays(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Tickets()
	calls := map[string]string{
		"create_ticket": `{ title: "New" }`, "update_ticket": `{ id: "T-1", title: "New" }`, "delete_ticket": `{ id: "T-2" }`,
		"add_comment": `{ ticket: "T-1", body: "Seen" }`, "send_digest": `{ to: "ana@example.test" }`,
	}
	_, writes, _ := strings.Cut(h.OK("inspect", "tickets"), "Writes, which")
	graded := regexp.MustCompile(`(?m)^  (\w+) .*\n +(?:stays: ([^·\n]*)|undone(?: ·|$))`).FindAllStringSubmatch(writes, -1)
	if len(graded) != len(calls) {
		t.Fatalf("%d writes are graded in:\n%s", len(graded), writes)
	}
	for _, line := range graded {
		tool, why := line[1], strings.TrimSpace(line[2])
		planned := h.OK("run", "--dry-run", "-e", "await tickets."+tool+"("+calls[tool]+")")
		if stays := strings.Contains(planned, "\n! "); stays != (why != "") || !strings.Contains(planned, why) {
			t.Errorf("inspect says:\n%s\nand the plan:\n%s", line[0], planned)
		}
	}
}
