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

	// deltaKind names a base by its hash, so that a merge can copy a delta as it is.
	deltaKind = plumbing.REFDeltaObject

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
	has   map[Hash]lineage
	bases baseFinder
}

// newPackBuilder is given a source if it copies objects that the repository has already.
func newPackBuilder(source *Reader) *packBuilder {
	b := &packBuilder{has: map[Hash]lineage{}, bases: baseFinder{source: source}}
	b.data.WriteString(packMagic + "\x00\x00\x00\x00")
	return b
}

// add compresses an object into the pack. The caller must not change its content afterwards.
func (b *packBuilder) add(kind plumbing.ObjectType, content []byte) Hash {
	h := hashOf(kind, content)
	if _, has := b.has[h]; has {
		return h
	}
	if kind == plumbing.BlobObject && b.addAsDelta(h, content) {
		return h
	}
	b.addEntry(h, Hash{}, func() {
		b.writeHeader(kind, len(content))
		deflate(&b.data, content)
	})
	return h
}

func (b *packBuilder) writeHeader(kind plumbing.ObjectType, size int) {
	first := byte(kind)<<4 | byte(size&0x0F)
	if size < 0x10 {
		b.data.WriteByte(first)
		return
	}
	b.data.Write(binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4)))
}

// addEntry indexes what write appends to b.data: a whole object, or a delta if base is not zero.
func (b *packBuilder) addEntry(h, base Hash, write func()) {
	b.has[h] = lineage{root: h}
	if !base.IsZero() {
		b.has[h] = lineage{b.has[base].root, b.has[base].depth + 1}
	}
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
