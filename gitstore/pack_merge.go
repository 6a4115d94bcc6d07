package gitstore

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// A merger copies objects into new packs. What is well stored already is copied
// as it is compressed, so a merge costs little more than its bytes.
type merger struct {
	source *Reader
	wanted func(Hash) bool

	builder *packBuilder
	copied  map[Hash]bool
	written []string // the new packs, by their paths without the extension
	failed  error    // why one of them could not be written
}

// cutPackAt bounds the memory that a merge takes.
const cutPackAt = 8 * fullPack

func newMerger(source *Reader, wanted func(Hash) bool) *merger {
	return &merger{source: source, wanted: wanted, builder: newPackBuilder(source), copied: map[Hash]bool{}}
}

func everything(Hash) bool { return true }

// addPack copies the wanted objects of a pack, if it matches its checksums.
func (m *merger) addPack(base string) error {
	from, err := openEntries(base)
	if err != nil {
		return err
	}
	defer from.close()
	var tips []Hash // the deltas, of which the last over each root is its newest version
	for i, entry := range from.entries {
		raw, err := from.next(i)
		if err != nil {
			return err
		}
		if m.copied[entry.Hash] || !m.wanted(entry.Hash) {
			continue
		}
		if kindOf(raw).IsDelta() {
			tips = append(tips, entry.Hash)
			err = m.addDelta(from, entry, raw)
		} else {
			err = m.addWhole(from, entry, raw)
		}
		if err == nil {
			err = m.added(entry.Hash)
		}
		if err != nil {
			return err
		}
	}
	m.offerNewest(tips)
	return nil
}

func (m *merger) addWhole(from *packEntries, entry *idxfile.Entry, raw []byte) error {
	if kindOf(raw) == plumbing.BlobObject && sizeOf(raw) >= deltaFrom {
		content, err := from.at(int64(entry.Offset), 0)
		if err != nil || m.builder.addAsDelta(entry.Hash, content) {
			return err
		}
	}
	m.builder.addEntry(entry.Hash, Hash{}, func() { m.builder.data.Write(raw) })
	return nil
}

// addDelta stores an object anew if its base is not in the new pack, or lies too deep there.
func (m *merger) addDelta(from *packEntries, entry *idxfile.Entry, raw []byte) error {
	base, compressed, err := from.splitDelta(entry, raw)
	if err != nil {
		return err
	}
	b := m.builder
	if stored, ok := b.has[base]; ok && stored.depth < deepestDelta {
		b.addEntry(entry.Hash, base, func() {
			b.writeHeader(deltaKind, sizeOf(raw))
			b.data.Write(base[:])
			b.data.Write(compressed)
		})
		return nil
	}
	kind, err := from.kindAt(int64(entry.Offset))
	if err != nil {
		return err
	}
	content, err := from.at(int64(entry.Offset), 0)
	if err == nil && b.add(kind, content) != entry.Hash {
		return damaged(from.base + ".pack")
	}
	return err
}

// offerNewest lets the blobs of later packs build on the newest version of each text in this one.
func (m *merger) offerNewest(deltas []Hash) {
	seen := map[Hash]bool{}
	for _, h := range slices.Backward(deltas) {
		stored, ok := m.builder.has[h]
		if !ok || seen[stored.root] {
			continue
		}
		seen[stored.root] = true
		if m.builder.bases.contents[stored.root] == nil {
			continue // it is a tree or a commit, or was met long ago
		}
		if content, err := m.source.Blob(h); err == nil {
			m.builder.bases.offer(h, content)
		}
	}
}

// addLoose copies the object in one of git's loose files.
func (m *merger) addLoose(h Hash) error {
	if m.copied[h] || !m.wanted(h) {
		return nil
	}
	kind, content, err := m.source.loose(h)
	if err != nil {
		return err
	}
	if m.builder.add(kind, content) != h {
		return damaged("the object " + h.String())
	}
	return m.added(h)
}

func (m *merger) added(h Hash) error {
	m.copied[h] = true
	if m.builder.data.Len() < cutPackAt {
		return nil
	}
	return m.flush()
}

// flush puts what was copied on disk.
func (m *merger) flush() error {
	if len(m.builder.has) == 0 || m.failed != nil {
		return m.failed
	}
	built, err := m.builder.finish()
	if err == nil {
		m.written = append(m.written, m.source.dir.path(built.base))
		err = m.source.dir.installPack(built)
	}
	m.builder, m.failed = newPackBuilder(m.source), err
	return err
}

// packEntries reads a pack's entries in order, as they are stored.
type packEntries struct {
	pack
	entries []*idxfile.Entry
	hashAt  map[int64]Hash
	file    *os.File
	stream  *bufio.Reader
	end     uint64
	raw     []byte
}

func openEntries(base string) (*packEntries, error) {
	entries, sum, err := readIndex(base)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(base + ".pack")
	if err != nil {
		return nil, err
	}
	var stated Hash
	err = checkSum(file)
	end, seekErr := file.Seek(-hashSize, io.SeekEnd)
	_, readErr := file.ReadAt(stated[:], end)
	if errors.Join(err, seekErr, readErr) != nil || stated != sum {
		return nil, errors.Join(damaged(file.Name()), file.Close())
	}
	return &packEntries{
		pack: pack{base: base}, entries: entries, hashAt: make(map[int64]Hash, len(entries)), file: file,
		stream: bufio.NewReaderSize(io.NewSectionReader(file, int64(packHeader), end), 64<<10), end: uint64(end),
	}, nil
}

func (p *packEntries) close() {
	p.pack.close()
	_ = p.file.Close() // only read
}

// next returns the bytes of entry i, which are valid until it is called for the one after.
func (p *packEntries) next(i int) ([]byte, error) {
	entry, end := p.entries[i], p.end
	if i+1 < len(p.entries) {
		end = p.entries[i+1].Offset
	}
	p.hashAt[int64(entry.Offset)] = entry.Hash
	size := int(end - entry.Offset)
	p.raw = slices.Grow(p.raw[:0], size)[:size]
	_, err := io.ReadFull(p.stream, p.raw)
	return p.raw, err
}

// splitDelta returns the hash of a delta's base, and the delta as it is compressed.
func (p *packEntries) splitDelta(entry *idxfile.Entry, raw []byte) (base Hash, compressed []byte, err error) {
	rest := raw[varintEnd(raw):]
	if kindOf(raw) == plumbing.REFDeltaObject {
		return Hash(rest), rest[hashSize:], nil
	}
	header, err := p.headerAt(int64(entry.Offset))
	if err != nil {
		return base, nil, err
	}
	return p.hashAt[header.OffsetReference], rest[varintEnd(rest):], nil
}

func kindOf(raw []byte) plumbing.ObjectType { return plumbing.ObjectType(raw[0] >> 4 & 7) }

// sizeOf returns the size of an entry's content, or of its delta.
func sizeOf(raw []byte) int {
	var high uint64
	if raw[0]&0x80 != 0 {
		high, _ = binary.Uvarint(raw[1:])
	}
	return int(high)<<4 | int(raw[0]&0x0F)
}

// varintEnd returns the length of the number that raw starts with.
func varintEnd(raw []byte) int {
	return slices.IndexFunc(raw, func(b byte) bool { return b&0x80 == 0 }) + 1
}
