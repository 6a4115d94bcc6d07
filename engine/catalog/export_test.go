package catalog

import "testing"

// Demos returns the catalogs of the demo connectors.
func Demos(t *testing.T) []Named { return demos(t) }

// Real returns the catalogs of real servers, or skips the test.
func Real(t *testing.T) []Named { return inferAll(t, realCatalogs(t)) }
