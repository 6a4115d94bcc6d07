package apps

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"howett.net/plist"

	"mcpdelta/engine/value"
)

// A policy is what an administrator sets for an app through the system: a key
// of the Windows registry, a property list in macOS's managed preferences, or
// the file that stands for those on Linux. Each is read as one JSON object, so
// the rules for files serve for it too.

// policyRoots hold the machine's policies and the user's.
var policyRoots = []string{`HKLM\SOFTWARE\Policies\`, `HKCU\SOFTWARE\Policies\`}

func isPolicyKey(path string) bool {
	return strings.HasPrefix(path, policyRoots[0]) || strings.HasPrefix(path, policyRoots[1])
}

// policyKeys returns the registry's keys of that name, those that cannot be read included.
func (m *Machine) policyKeys(name string) (keys []string) {
	if m.Registry == nil {
		return nil
	}
	for _, root := range policyRoots {
		key := root + strings.ReplaceAll(name, "/", `\`)
		if values, err := m.Registry(key); values != nil || err != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

func (m *Machine) readPolicyKey(key string) (any, error) {
	values, err := m.Registry(key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return unpack(key, values)
}

func readPropertyList(data []byte, into any) error {
	_, err := plist.Unmarshal(data, into)
	return err
}

func readPolicyFile(path string, parse func(data []byte, into any) error) (any, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	if err := parse(data, &values); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return unpack(path, values)
}

// unpack returns a policy's values, with those that hold a file's text parsed.
func unpack(where string, values map[string]any) (*value.Object, error) {
	policy := &value.Object{}
	for name, v := range values {
		parsed, err := unpackValue(where+", "+name, v)
		if err != nil {
			return nil, err
		}
		policy.Set(name, parsed)
	}
	return policy, nil
}

func unpackValue(where string, v any) (any, error) {
	text, _ := v.(string)
	data := []byte(strings.TrimSpace(text))
	var err error
	switch {
	case strings.HasSuffix(where, "_toml_base64"):
		if data, err = base64.StdEncoding.DecodeString(string(data)); err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		doc, err := parseTOML(where, data)
		if err != nil {
			return nil, err
		}
		return doc.Value(), nil
	case !startsAsJSON(string(data)):
		data, err = json.Marshal(v)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	return parseJSON(where, data)
}

func startsAsJSON(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}
