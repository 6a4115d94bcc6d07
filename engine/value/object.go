package value

import (
	"fmt"
	"iter"
	"slices"
)

// An Object is a JSON object that keeps its keys in order. The zero value is
// empty, and a nil *Object reads as empty.
type Object struct {
	members []member
	index   map[string]int // only past indexFrom members
}

type member struct {
	key   string
	value any
}

// indexFrom is the size at which a map beats a scan.
const indexFrom = 24

// Of builds an object from alternating keys and values. It also takes an int
// or a []string as a value.
func Of(pairs ...any) *Object {
	o := &Object{members: make([]member, 0, len(pairs)/2)}
	for i := 0; i < len(pairs); i += 2 {
		v := pairs[i+1]
		switch typed := v.(type) {
		case int:
			v = Int(typed)
		case []string:
			list := make([]any, len(typed))
			for j, s := range typed {
				list[j] = s
			}
			v = list
		}
		o.Set(pairs[i].(string), v)
	}
	return o
}

func (o *Object) find(key string) int {
	if o == nil {
		return -1
	}
	if o.index != nil {
		if i, ok := o.index[key]; ok {
			return i
		}
		return -1
	}
	for i := range o.members {
		if o.members[i].key == key {
			return i
		}
	}
	return -1
}

func (o *Object) reindex() {
	o.index = nil
	if len(o.members) >= indexFrom {
		o.index = make(map[string]int, len(o.members))
		for i, m := range o.members {
			o.index[m.key] = i
		}
	}
}

// Len returns the number of keys.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.members)
}

// Lookup returns the value under key, and whether the key is there.
func (o *Object) Lookup(key string) (any, bool) {
	if i := o.find(key); i >= 0 {
		return o.members[i].value, true
	}
	return nil, false
}

// Has reports whether key is there, even with null under it.
func (o *Object) Has(key string) bool { return o.find(key) >= 0 }

// Get returns the value under key, or nil.
func (o *Object) Get(key string) any {
	v, _ := o.Lookup(key)
	return v
}

// Str returns the string under key, or "".
func (o *Object) Str(key string) string {
	s, _ := o.Get(key).(string)
	return s
}

// Obj returns the object under key, or nil.
func (o *Object) Obj(key string) *Object {
	child, _ := o.Get(key).(*Object)
	return child
}

// List returns the list under key, or nil.
func (o *Object) List(key string) []any {
	list, _ := o.Get(key).([]any)
	return list
}

// Set puts v under key. A new key goes last.
func (o *Object) Set(key string, v any) {
	if i := o.find(key); i >= 0 {
		o.members[i].value = v
		return
	}
	o.members = append(o.members, member{key, v})
	if o.index != nil {
		o.index[key] = len(o.members) - 1
	} else {
		o.reindex()
	}
}

// SetAt puts v at a path of keys, making the objects on the way.
func (o *Object) SetAt(path []string, v any) {
	for _, key := range path[:len(path)-1] {
		child := o.Obj(key)
		if child == nil {
			child = &Object{}
			o.Set(key, child)
		}
		o = child
	}
	o.Set(path[len(path)-1], v)
}

// Delete removes key, if it is there.
func (o *Object) Delete(key string) {
	if i := o.find(key); i >= 0 {
		o.members = slices.Delete(o.members, i, i+1)
		o.reindex()
	}
}

// Keys returns the keys in order.
func (o *Object) Keys() []string {
	keys := make([]string, 0, o.Len())
	for k := range o.All() {
		keys = append(keys, k)
	}
	return keys
}

// All iterates over the keys and values in order.
func (o *Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for i := range o.Len() {
			if !yield(o.members[i].key, o.members[i].value) {
				return
			}
		}
	}
}

// Copy returns a shallow copy, which is empty for a nil object.
func (o *Object) Copy() *Object {
	out := &Object{}
	if o != nil {
		out.members = slices.Clone(o.members)
		out.reindex()
	}
	return out
}

// Clone returns a deep copy, which is nil for a nil object.
func (o *Object) Clone() *Object { return Clone(o).(*Object) }

// String returns the object as compact JSON.
func (o *Object) String() string { return string(Marshal(o)) }

// MarshalJSON lets an Object sit in a struct that encoding/json writes.
func (o *Object) MarshalJSON() ([]byte, error) { return Marshal(o), nil }

// UnmarshalJSON lets an Object sit in a struct that encoding/json reads.
func (o *Object) UnmarshalJSON(data []byte) error {
	parsed, err := ParseObject(data)
	if err != nil {
		return err
	}
	*o = *parsed
	return nil
}

// ParseObject is Parse for JSON that must be an object.
func ParseObject(data []byte) (*Object, error) {
	v, err := Parse(data)
	if err != nil {
		return nil, err
	}
	o, ok := v.(*Object)
	if !ok {
		return nil, fmt.Errorf("expected a JSON object, found %s", Kind(v))
	}
	return o, nil
}

// A Box carries any value exactly through encoding/json.
type Box struct{ V any }

// MarshalJSON writes the boxed value.
func (b Box) MarshalJSON() ([]byte, error) { return Marshal(b.V), nil }

// UnmarshalJSON reads the boxed value.
func (b *Box) UnmarshalJSON(data []byte) (err error) {
	b.V, err = Parse(data)
	return err
}
