package gitstore

import (
	"bytes"
	"math"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// A large blob is stored as a delta: the difference from a base, another blob of
// the same pack. Bases are found by content and not by path, so that a text is
// also matched with the call that carried it, and under another name.
const (
	// deltaFrom is the size below which a blob is not worth comparing.
	deltaFrom = 1 << 10
	// deepestDelta bounds the deltas that one read applies, as git does.
	deepestDelta = 50
	// fewestShared is how many samples of two sketches must agree for a delta to be tried.
	fewestShared = 4
	// contentsAtHand bounds the bytes of the bases that are kept in memory.
	contentsAtHand = 64 << 20
)

// A sketch samples a blob: it is the least hash of any 32 bytes of it, in each of
// 16 ranges. Two blobs agree on about as many samples as they share content.
type sketch [16]uint64

func sketchOf(content []byte) (s sketch) {
	for i := range s {
		s[i] = math.MaxUint64
	}
	var window uint64
	for _, b := range content {
		window = window<<2 + (uint64(b)+1)*0x9E3779B97F4A7C15
		if least := &s[window>>60]; window < *least {
			*least = window
		}
	}
	return s
}

// A lineage says how an object is stored: as depth deltas, one on another, over a whole root.
type lineage struct {
	root  Hash
	depth int
}

// A baseFinder knows the blobs of one pack that can serve as bases.
type baseFinder struct {
	newest   map[uint64]Hash // the last blob that had each sample
	contents map[Hash][]byte
	held     int
	source   *Reader // has the contents that are no longer at hand, or is nil
}

// offer makes a blob a base for later ones, and returns the earlier one most like it, if any.
func (f *baseFinder) offer(h Hash, content []byte) (like Hash) {
	if f.newest == nil {
		f.newest, f.contents = map[uint64]Hash{}, map[Hash][]byte{}
	}
	shared, most := map[Hash]int{}, fewestShared-1
	for _, sample := range sketchOf(content) {
		if other, seen := f.newest[sample]; seen && sample != math.MaxUint64 {
			shared[other]++
			if shared[other] > most {
				like, most = other, shared[other]
			}
		}
		f.newest[sample] = h
	}
	if f.source != nil && f.held > contentsAtHand {
		clear(f.contents)
		f.held = 0
	}
	f.contents[h] = content
	f.held += len(content)
	return like
}

// delta returns what turns a base into content, or nil if that saves too little.
func (f *baseFinder) delta(base Hash, content []byte) []byte {
	from := f.contents[base]
	if from == nil && f.source != nil {
		from, _ = f.source.Blob(base) // without it, the blob is stored whole
	}
	if from == nil {
		return nil
	}
	delta := packfile.DiffDelta(from, content)
	if len(delta) > len(content)/2 {
		return nil
	}
	// It is about to become the only copy.
	if back, err := packfile.PatchDelta(from, delta); err != nil || !bytes.Equal(back, content) {
		return nil
	}
	return delta
}

// addAsDelta adds a blob as a delta, and reports whether that was worth it.
func (b *packBuilder) addAsDelta(h Hash, content []byte) bool {
	if len(content) < deltaFrom {
		return false
	}
	base := b.bases.offer(h, content)
	if base.IsZero() {
		return false
	}
	if b.has[base].depth >= deepestDelta {
		base = b.has[base].root
	}
	delta := b.bases.delta(base, content)
	if delta == nil {
		return false
	}
	b.addEntry(h, base, func() {
		b.writeHeader(deltaKind, len(delta))
		b.data.Write(base[:])
		deflate(&b.data, delta)
	})
	return true
}
