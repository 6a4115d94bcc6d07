package learned

import (
	"path/filepath"
	"testing"

	"mcpdelta/engine/value"
)

func TestMemoryIsKeptForOneService(t *testing.T) {
	path := filepath.Join(t.TempDir(), "learned.json")
	m := NewMemory(path, "a")
	m.SetFreshness(Caches)
	m.SetDoubt("key", "stamp", value.Of("status", "closed"))
	m.Save()
	if doubt, _ := NewMemory(path, "a").Doubt("key"); doubt.Written.Str("status") != "closed" {
		t.Errorf("the doubt came back as %+v", doubt)
	}
	if got := NewMemory(path, "b").Freshness(); got != Untested {
		t.Errorf("another service is %q", got)
	}
}
