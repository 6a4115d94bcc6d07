package apps

import (
	"errors"
	"strings"

	"golang.org/x/sys/windows/registry"
)

var systemRegistry = readRegistry

func readRegistry(path string) (map[string]any, error) {
	hive, rest, _ := strings.Cut(path, `\`)
	root := registry.LOCAL_MACHINE
	if hive == "HKCU" {
		root = registry.CURRENT_USER
	}
	key, err := registry.OpenKey(root, rest, registry.QUERY_VALUE)
	if errors.Is(err, registry.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = key.Close() }() // nothing was written
	names, err := key.ReadValueNames(0)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, name := range names {
		if values[name], err = readValue(key, name); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// readValue returns text or a number, and nil for bytes, in which no app keeps a rule.
func readValue(key registry.Key, name string) (any, error) {
	_, kind, err := key.GetValue(name, nil)
	switch kind {
	case registry.SZ, registry.EXPAND_SZ:
		text, _, err := key.GetStringValue(name)
		return text, err
	case registry.MULTI_SZ:
		lines, _, err := key.GetStringsValue(name)
		return strings.Join(lines, "\n"), err
	case registry.DWORD, registry.QWORD:
		number, _, err := key.GetIntegerValue(name)
		return number, err
	}
	return nil, err
}
