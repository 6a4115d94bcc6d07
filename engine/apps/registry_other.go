//go:build !windows

package apps

var systemRegistry func(key string) (map[string]any, error)
