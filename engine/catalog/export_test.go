package catalog

import "testing"

// RealAndDemo returns the demo connectors' catalogs, then the real servers'.
func RealAndDemo(t *testing.T) []Named { return append(demos(t), inferAll(t, realCatalogs(t))...) }

// Demos returns the demo connectors' catalogs.
func Demos(t *testing.T) []Named { return demos(t) }
