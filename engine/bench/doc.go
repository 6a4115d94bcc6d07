// Package bench holds the benchmarks of docs/benchmarks.md, and nothing else.
// They drive the built binary through a real MCP client:
//
//	go test ./engine/bench -bench . -benchtime 1x -timeout 30m
//
// Each reports ratios to a direct use of the same server in the same run.
package bench
