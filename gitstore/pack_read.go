package gitstore

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// A version 2 index holds a header, 256 running counts by first byte, then
// tables of the sorted hashes, their checksums, their offsets, and the offsets
// that need 64 bits.
const (
	indexMagic = "\xfftOc\x00\x00\x00\x02"
	hashTable  = int64(len(indexMagic)) + 256*4
	hashSize   = int64(len(Hash{}))

	// hashesPerRead is how many hashes are cheaper to read at once than to bisect.
	hashesPerRead = 128
	// maxDeltas is past the longest chain that git writes, so it only stops a loop.
	maxDeltas = 5000
)

// A pack is a pack file and its index, opened when first needed.
type pack struct {
	base        string // the path without its extension
	index, data *os.File
	counts      []byte
	scanner     *packfile.Scanner
}

func (p *pack) close() {
	_, _ = p.index.Close(), p.data.Close() // only read, or never opened
}

// object returns an object's content, or nil if this pack does not hold it.
func (p *pack) object(h Hash) ([]byte, error) {
	offset, err := p.offset(h)
	if offset == 0 || err != nil {
		return nil, err
	}
	return p.at(offset, 0)
}

func (p *pack) headerAt(offset int64) (header *packfile.ObjectHeader, err error) {
	if p.data == nil {
		if p.data, err = os.Open(p.base + ".pack"); err != nil {
			return nil, err
		}
		p.scanner = packfile.NewScanner(p.data)
	}
	if offset <= 0 {
		return nil, ErrDamaged
	}
	return p.scanner.SeekObjectHeader(offset)
}

// baseOf returns where the object starts that a delta changes.
func (p *pack) baseOf(delta *packfile.ObjectHeader) (int64, error) {
	if delta.Type == plumbing.REFDeltaObject {
		return p.offset(delta.Reference)
	}
	return delta.OffsetReference, nil
}

func (p *pack) at(offset int64, deltas int) ([]byte, error) {
	if deltas > maxDeltas {
		return nil, ErrDamaged
	}
	header, err := p.headerAt(offset)
	if err != nil {
		return nil, err
	}
	content := bytes.NewBuffer([]byte{})
	if _, _, err := p.scanner.NextObject(content); err != nil || !header.Type.IsDelta() {
		return content.Bytes(), err
	}
	baseOffset, err := p.baseOf(header)
	if err != nil {
		return nil, err
	}
	base, err := p.at(baseOffset, deltas+1)
	if err != nil {
		return nil, err
	}
	return packfile.PatchDelta(base, content.Bytes())
}

func (p *pack) kindAt(offset int64) (plumbing.ObjectType, error) {
	for range maxDeltas {
		header, err := p.headerAt(offset)
		if err != nil {
			break
		}
		if !header.Type.IsDelta() {
			return header.Type, nil
		}
		if offset, err = p.baseOf(header); err != nil {
			break
		}
	}
	return 0, damaged(p.base + ".pack")
}

// offset returns where an object starts in the pack, or 0.
func (p *pack) offset(h Hash) (int64, error) {
	if err := p.openIndex(); err != nil {
		return 0, err
	}
	place, err := p.place(h)
	if place < 0 || err != nil {
		return 0, err
	}
	count := p.countThrough(255)
	offsets := hashTable + count*(hashSize+4)
	short, err := p.readIndex(offsets+place*4, 4)
	if err != nil || short[0]&0x80 == 0 {
		return int64(binary.BigEndian.Uint32(short)), err
	}
	long, err := p.readIndex(offsets+count*4+int64(binary.BigEndian.Uint32(short)&^(1<<31))*8, 8)
	return int64(binary.BigEndian.Uint64(long)), err
}

// place returns a hash's rank in the index, or -1.
func (p *pack) place(h Hash) (int64, error) {
	low, high := p.countThrough(int(h[0])-1), p.countThrough(int(h[0]))
	for high-low > hashesPerRead {
		middle := (low + high) / 2
		name, err := p.readIndex(hashTable+middle*hashSize, hashSize)
		if err != nil {
			return -1, err
		}
		if bytes.Compare(name, h[:]) <= 0 {
			low = middle
		} else {
			high = middle
		}
	}
	if high <= low {
		return -1, nil
	}
	names, err := p.readIndex(hashTable+low*hashSize, (high-low)*hashSize)
	for i := range high - low {
		if Hash(names[i*hashSize:]) == h {
			return low + i, err
		}
	}
	return -1, err
}

// countThrough returns the number of hashes whose first byte is at most first.
func (p *pack) countThrough(first int) int64 {
	if first < 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint32(p.counts[first*4:]))
}

func (p *pack) openIndex() (err error) {
	if p.counts != nil {
		return nil
	}
	if p.index == nil {
		if p.index, err = os.Open(p.base + ".idx"); err != nil {
			return err
		}
	}
	head, err := p.readIndex(0, hashTable)
	counts, ok := bytes.CutPrefix(head, []byte(indexMagic))
	if err != nil || !ok {
		return damaged(p.base + ".idx")
	}
	p.counts = counts
	return nil
}

func (p *pack) readIndex(offset, size int64) ([]byte, error) {
	data := make([]byte, size)
	_, err := p.index.ReadAt(data, offset)
	return data, err
}

// CheckPacks reads every pack and index whole, and names the first that does not match its checksum.
func (r *Reader) CheckPacks() error {
	if _, err := r.rescan(); err != nil {
		return err
	}
	for _, p := range r.packs {
		for _, path := range []string{p.base + ".pack", p.base + ".idx"} {
			f, err := os.Open(path)
			if errors.Is(err, fs.ErrNotExist) { // it was merged meanwhile
				continue
			} else if err != nil {
				return err
			}
			if err := errors.Join(checkSum(f), f.Close()); err != nil {
				return fmt.Errorf("%s is %w", path, err)
			}
		}
	}
	return nil
}

// checkSum checks a file that ends in the SHA-1 of all before it.
func checkSum(file io.ReadSeeker) error {
	var stated Hash
	body, err := file.Seek(-hashSize, io.SeekEnd)
	if _, readErr := io.ReadFull(file, stated[:]); err != nil || readErr != nil {
		return ErrDamaged
	}
	sum := sha1.New()
	if _, err = file.Seek(0, io.SeekStart); err == nil {
		_, err = io.CopyN(sum, file, body)
	}
	if err == nil && Hash(sum.Sum(nil)) != stated {
		return ErrDamaged
	}
	return err
}
