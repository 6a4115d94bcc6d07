package program

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"mcpdelta/engine/value"
)

// The parent and the child talk over the child's stdin and stdout, in frames:
// four bytes of length, one of type, then the message. Both ends are the same
// binary, so the encoding is private and as cheap as can be.

// A message is anything that crosses the pipe. One method describes its
// fields, for writing and for reading alike.
type message interface {
	tag() byte
	fields(c *coder)
}

var errBadFrame = errors.New("a malformed message")

// maxFrame is far above any message that fits in a program's memory.
const maxFrame = 1 << 30

// A pipe sends and receives messages. Any goroutine may send; one receives.
type pipe struct {
	in *bufio.Reader

	mu  sync.Mutex
	out io.Writer
}

func newPipe(in io.Reader, out io.Writer) *pipe {
	return &pipe{in: bufio.NewReaderSize(in, 64<<10), out: out}
}

func (p *pipe) send(m message) error {
	c := coder{buf: append(make([]byte, 4, 256), m.tag())}
	m.fields(&c)
	binary.LittleEndian.PutUint32(c.buf, uint32(len(c.buf)-4))
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := p.out.Write(c.buf)
	return err
}

func (p *pipe) receive() (message, error) {
	var head [4]byte
	if _, err := io.ReadFull(p.in, head[:]); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(head[:])
	if size == 0 || size > maxFrame {
		return nil, errBadFrame
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(p.in, frame); err != nil {
		return nil, err
	}
	m := messageTagged(frame[0])
	if m == nil {
		return nil, errBadFrame
	}
	c := coder{buf: frame[1:], reading: true}
	if m.fields(&c); c.broken || len(c.buf) > 0 {
		return nil, errBadFrame
	}
	return m, nil
}

// A coder appends fields to buf or, when reading, fills them from it. After a
// bad read it is broken, and gives zeros.
type coder struct {
	buf             []byte
	reading, broken bool
}

func (c *coder) fail() { c.buf, c.broken = nil, true }

func (c *coder) putInt(n int) { c.buf = binary.AppendVarint(c.buf, int64(n)) }

func (c *coder) putString(s string) {
	c.putInt(len(s))
	c.buf = append(c.buf, s...)
}

func (c *coder) takeInt() int {
	n, size := binary.Varint(c.buf)
	if size <= 0 {
		c.fail()
		return 0
	}
	c.buf = c.buf[size:]
	return int(n)
}

// takeCount reads the length of something whose parts take a byte or more each.
func (c *coder) takeCount() int {
	n := c.takeInt()
	if n < 0 || n > len(c.buf) {
		c.fail()
		return 0
	}
	return n
}

func (c *coder) takeString() string {
	n := c.takeCount()
	s := string(c.buf[:n])
	c.buf = c.buf[n:]
	return s
}

func integer[T ~int | ~int64](c *coder, n *T) {
	if c.reading {
		*n = T(c.takeInt())
	} else {
		c.putInt(int(*n))
	}
}

func (c *coder) bool(b *bool) {
	switch {
	case c.reading:
		*b = c.takeInt() != 0
	case *b:
		c.putInt(1)
	default:
		c.putInt(0)
	}
}

func (c *coder) string(s *string) {
	if c.reading {
		*s = c.takeString()
	} else {
		c.putString(*s)
	}
}

func list[T any](c *coder, items *[]T, each func(*T)) {
	if !c.reading {
		c.putInt(len(*items))
	} else if n := c.takeCount(); n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (c *coder) value(v *any) {
	if c.reading {
		*v = c.takeValue(0)
	} else {
		c.putValue(*v)
	}
}

func (c *coder) object(o **value.Object) {
	if c.reading {
		*o, _ = c.takeValue(0).(*value.Object)
	} else {
		c.putValue(*o)
	}
}

const (
	wireNull = iota
	wireFalse
	wireTrue
	wireNumber
	wireString
	wireList
	wireObject
)

func (c *coder) putValue(v any) {
	switch v := v.(type) {
	case bool:
		if v {
			c.putInt(wireTrue)
		} else {
			c.putInt(wireFalse)
		}
	case value.Number:
		c.putInt(wireNumber)
		c.putString(string(v))
	case string:
		c.putInt(wireString)
		c.putString(v)
	case []any:
		c.putInt(wireList)
		c.putInt(len(v))
		for _, item := range v {
			c.putValue(item)
		}
	case *value.Object:
		if v == nil {
			c.putInt(wireNull)
			return
		}
		c.putInt(wireObject)
		c.putInt(v.Len())
		for k, item := range v.All() {
			c.putString(k)
			c.putValue(item)
		}
	default:
		c.putInt(wireNull)
	}
}

func (c *coder) takeValue(depth int) any {
	// A host may wrap a value of the greatest depth in a few levels of its own.
	if depth > 2*value.MaxDepth {
		c.fail()
	}
	switch kind := c.takeInt(); kind {
	case wireNull:
	case wireFalse, wireTrue:
		return kind == wireTrue
	case wireNumber:
		return value.Number(c.takeString())
	case wireString:
		return c.takeString()
	case wireList:
		items := make([]any, c.takeCount())
		for i := range items {
			items[i] = c.takeValue(depth + 1)
		}
		return items
	case wireObject:
		o := &value.Object{}
		for range c.takeCount() {
			o.Set(c.takeString(), c.takeValue(depth+1))
		}
		return o
	default:
		c.fail()
	}
	return nil
}
