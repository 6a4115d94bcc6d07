package catalog

// A Schema is a JSON Schema, read for what planning and typing need.
type Schema struct{}
