package e2e

import (
	"testing"

	"mcpdelta/engine/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
