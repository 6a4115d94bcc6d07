package catalog

import (
	"regexp"
	"slices"

	"mcpdelta/engine/value"
)

// Past these bounds a shape says no more.
const (
	maxShapeDepth  = 6
	maxShapeFields = 120
	maxShapeItems  = 200
)

// A Shape is the outline of the values seen in one place. It never holds a
// value, nor keys that are data, such as those of a map by id. A nil *Shape has
// seen nothing. Shapes are not changed once made.
type Shape struct {
	Kinds  []string     `json:"kinds"` // as value.Kind names them, sorted
	Fields []ShapeField `json:"fields,omitempty"`
	Items  *Shape       `json:"items,omitempty"`
	Values *Shape       `json:"values,omitempty"` // of an object whose keys are data
}

// A ShapeField is one field of the objects seen.
type ShapeField struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitempty"`
	Shape    *Shape `json:"shape"`
}

// Seen holds the shapes of a connector's answers, by tool, and of its objects, by collection.
type Seen struct {
	Tools       map[string]*Shape `json:"tools,omitempty"`
	Collections map[string]*Shape `json:"collections,omitempty"`
	// Readable says, of the collections that have been read, whether their reads gave objects.
	Readable map[string]bool `json:"readable,omitempty"`
	Tables   []Table         `json:"tables,omitempty"`
}

// ShapeOf returns the shape of v.
func ShapeOf(v any) *Shape { return shapeOf(v, 0) }

func shapeOf(v any, depth int) *Shape {
	s := &Shape{Kinds: []string{value.Kind(v)}}
	if depth >= maxShapeDepth {
		return s
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v[:min(len(v), maxShapeItems)] {
			s.Items, _ = s.Items.Merge(shapeOf(item, depth+1))
		}
	case *value.Object:
		for name, item := range v.All() {
			s.Fields = append(s.Fields, ShapeField{Name: name, Shape: shapeOf(item, depth+1)})
		}
		named := filter(s.Fields, func(f ShapeField) bool { return fieldName.MatchString(f.Name) })
		if keyedByData(v, named) {
			return s.asMap()
		}
		s.Fields = named
	}
	return s
}

// fieldName matches what programmers call a field, and not an id, a path, an
// address, a token or a title.
var fieldName = regexp.MustCompile(`^[_$@]{0,2}[a-zA-Z][a-zA-Z_]{0,39}([0-9]{1,3}([a-zA-Z_][a-zA-Z_]{0,20})?)?$`)

// keyedByData reports whether an object is a map, given those of its keys that
// look like names of fields. It is one if the other keys outnumber them, or all
// its values are of one kind; if a key stands again in the entry under it; or
// if all entries are records with the same fields.
func keyedByData(o *value.Object, named []ShapeField) bool {
	if odd := o.Len() - len(named); odd > 0 {
		kinds := map[string]bool{}
		for _, item := range o.All() {
			kinds[value.Kind(item)] = true
		}
		if odd >= len(named) || len(kinds) == 1 {
			return true
		}
	}
	alike := len(named) > 2
	for _, f := range named {
		entry := o.Obj(f.Name)
		if entry.Str("name") == f.Name || entry.Str("id") == f.Name || entry.Str("key") == f.Name {
			return true
		}
		alike = alike && entry.Len() > 0 && slices.Equal(entry.Keys(), o.Obj(named[0].Name).Keys())
	}
	return alike || len(named) > maxShapeFields
}

func (s *Shape) asMap() *Shape {
	out := &Shape{Kinds: s.Kinds, Items: s.Items, Values: s.Values}
	for _, f := range s.Fields {
		out.Values, _ = out.Values.Merge(f.Shape)
	}
	return out
}

// Merge returns a shape that covers both, and whether it says more than s.
func (s *Shape) Merge(other *Shape) (merged *Shape, changed bool) {
	if s == nil {
		return other, other != nil
	}
	if other == nil {
		return s, false
	}
	out := &Shape{Kinds: appendNew(slices.Clone(s.Kinds), other.Kinds...)}
	slices.Sort(out.Kinds)
	out.Items, _ = s.Items.Merge(other.Items)
	out.Values, _ = s.Values.Merge(other.Values)
	out.Fields = mergeFields(s, other)
	if out.Values != nil || len(out.Fields) > maxShapeFields {
		out = out.asMap()
	}
	if s.equal(out) {
		return s, false
	}
	return out, true
}

func mergeFields(a, b *Shape) []ShapeField {
	var fields []ShapeField
	for _, f := range a.Fields {
		again := b.field(f.Name)
		f.Optional = f.Optional || again.Optional || again.Shape == nil && slices.Contains(b.Kinds, "object")
		f.Shape, _ = f.Shape.Merge(again.Shape)
		fields = append(fields, f)
	}
	for _, f := range b.Fields {
		if a.field(f.Name).Shape == nil {
			f.Optional = f.Optional || slices.Contains(a.Kinds, "object")
			fields = append(fields, f)
		}
	}
	return fields
}

// field returns the field with that name, or the zero one.
func (s *Shape) field(name string) ShapeField {
	if s != nil {
		for _, f := range s.Fields {
			if f.Name == name {
				return f
			}
		}
	}
	return ShapeField{}
}

func (s *Shape) equal(other *Shape) bool {
	if s == nil || other == nil || s == other {
		return s == other
	}
	return slices.Equal(s.Kinds, other.Kinds) && s.Items.equal(other.Items) && s.Values.equal(other.Values) &&
		slices.EqualFunc(s.Fields, other.Fields, func(a, b ShapeField) bool {
			return a.Name == b.Name && a.Optional == b.Optional && a.Shape.equal(b.Shape)
		})
}

// schema returns the shape as a schema, so that one printer writes both.
func (s *Shape) schema() *Schema { return NewSchema(s.rawSchema()) }

func (s *Shape) rawSchema() *value.Object {
	// A field only ever seen as null says nothing of its type.
	if s == nil || slices.Equal(s.Kinds, []string{"null"}) {
		return &value.Object{}
	}
	kinds := filter(s.Kinds, func(kind string) bool { return kind != "null" })
	raw, props := value.Of("type", appendNew(kinds, s.Kinds...)), &value.Object{}
	var required []any
	for _, f := range s.Fields {
		props.Set(f.Name, f.Shape.rawSchema())
		if !f.Optional {
			required = append(required, f.Name)
		}
	}
	raw.Set("properties", props)
	raw.Set("required", required)
	if s.Items != nil {
		raw.Set("items", s.Items.rawSchema())
	}
	if s.Values != nil {
		raw.Set("additionalProperties", s.Values.rawSchema())
	}
	return raw
}
