package gitstore

import (
	"bytes"
	"crypto/sha1"
	"errors"
	"io"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
)

// hashOf gives git's name for an object. It is several times faster than
// go-git's, which also looks for crafted collisions.
func hashOf(kind plumbing.ObjectType, data []byte) (h Hash) {
	sum := sha1.New()
	sum.Write([]byte(kind.String() + " " + strconv.Itoa(len(data)) + "\x00"))
	sum.Write(data)
	sum.Sum(h[:0])
	return h
}

// A knownObject hands go-git's decoders an object whose hash is already checked.
type knownObject struct {
	kind plumbing.ObjectType
	hash Hash
	data []byte
}

func (o *knownObject) Hash() Hash                  { return o.hash }
func (o *knownObject) Type() plumbing.ObjectType   { return o.kind }
func (o *knownObject) Size() int64                 { return int64(len(o.data)) }
func (o *knownObject) SetType(plumbing.ObjectType) {}
func (o *knownObject) SetSize(int64)               {}

func (o *knownObject) Reader() (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(o.data)), nil
}

func (o *knownObject) Writer() (io.WriteCloser, error) { return nil, errors.ErrUnsupported }

// encoded returns the bytes that one of go-git's encoders writes.
func encoded(encode func(plumbing.EncodedObject) error) ([]byte, error) {
	var o plumbing.MemoryObject
	if err := encode(&o); err != nil {
		return nil, err
	}
	content, err := o.Reader()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}
