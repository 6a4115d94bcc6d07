package gitstore

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"

	"mcpdelta/gitstore/disk"
)

const (
	packMagic  = "PACK\x00\x00\x00\x02"
	packHeader = len(packMagic) + 4

	// deflateFrom is the size below which deflating saves few bytes, and costs
	// more time than all the rest of writing an object.
	deflateFrom = 512
)

var deflaters = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return w
}}

// A packBuilder gathers objects into a pack, each one once.
type packBuilder struct {
	data  bytes.Buffer
	index idxfile.Writer
	has   map[Hash]bool
}

func newPackBuilder() *packBuilder {
	b := &packBuilder{has: map[Hash]bool{}}
	b.data.WriteString(packMagic + "\x00\x00\x00\x00")
	return b
}

// add compresses an object into the pack.
func (b *packBuilder) add(kind plumbing.ObjectType, content []byte) Hash {
	h := hashOf(kind, content)
	b.addEntry(h, func() {
		size := uint64(len(content))
		if first := byte(kind)<<4 | byte(size&0x0F); size < 0x10 {
			b.data.WriteByte(first)
		} else {
			b.data.Write(binary.AppendUvarint([]byte{first | 0x80}, size>>4))
		}
		deflate(&b.data, content)
	})
	return h
}

// addEntry indexes what write appends to b.data, unless the pack holds that object already.
func (b *packBuilder) addEntry(h Hash, write func()) {
	if b.has[h] {
		return
	}
	b.has[h] = true
	start := b.data.Len()
	write()
	b.index.Add(h, uint64(start), crc32.ChecksumIEEE(b.data.Bytes()[start:]))
}

func deflate(out *bytes.Buffer, content []byte) {
	if n := len(content); n < deflateFrom { // one final block, stored as it is
		out.Write([]byte{0x78, 0x01, 0x01, byte(n), byte(n >> 8), ^byte(n), ^byte(n >> 8)})
		out.Write(content)
		out.Write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), adler32.Checksum(content)))
		return
	}
	w := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(w)
	w.Reset(out)
	_, _ = w.Write(content) // a bytes.Buffer never fails
	_ = w.Close()
}

// A builtPack is a pack that is ready for the disk.
type builtPack struct {
	base        string // its path in the repository, without the extension
	data, index []byte
}

func (b *packBuilder) finish() (*builtPack, error) {
	binary.BigEndian.PutUint32(b.data.Bytes()[len(packMagic):], uint32(len(b.has)))
	sum := Hash(sha1.Sum(b.data.Bytes()))
	b.data.Write(sum[:])
	if err := b.index.OnFooter(sum); err != nil {
		return nil, err
	}
	table, err := b.index.Index()
	if err != nil {
		return nil, err
	}
	var index bytes.Buffer
	_, err = idxfile.NewEncoder(&index).Encode(table)
	return &builtPack{base: packDir + "/pack-" + sum.String(), data: b.data.Bytes(), index: index.Bytes()}, err
}

// installPack puts a pack on disk for good. The index comes last, since a pack
// without one is not looked at.
func (d gitDir) installPack(p *builtPack) error {
	if err := d.install(p.base+".pack", p.data); err != nil {
		return err
	}
	if err := d.install(p.base+".idx", p.index); err != nil {
		return err
	}
	return disk.SyncDir(d.path(packDir))
}
