package journal

import (
	"bytes"
	"errors"
	"os"
	"sync"
)

// An intentLog is the file of an intent: JSON lines, then room in reserve, which
// reads as zeros. A record overwrites the reserve, so it needs nothing from a
// disk that has filled up since.
//
// A durable record announces a call. It is refused unless there is room for the
// call's answer too, so a full disk stops a task before a call, not after one.
type intentLog struct {
	file *os.File

	appending sync.Mutex
	end, size int64 // where the records end, and the reserve
	longest   int64 // of the records so far
	appended  int
	syncing   sync.Mutex
	synced    int   // how many of the appended records are durable
	syncErr   error // a failed sync may have dropped data, so no later one can be trusted
}

const (
	// completedMark is the last line of a task whose calls were all made, and whose entry could not be written.
	completedMark = "completed"
	markRoom      = int64(len("\n" + completedMark))

	// mostInReserve bounds the room that is kept for an answer.
	mostInReserve = 4 << 20
)

// written returns a log's content without its reserve. What lies beyond a zero was never synced.
func written(content []byte) []byte {
	records, _, _ := bytes.Cut(content, []byte{0})
	return records
}

// open continues a file whose records have that length.
func (l *intentLog) open(path string, length int) (err error) {
	if l.file, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
		return err
	}
	l.end, l.size = int64(length), int64(length)
	return l.file.Truncate(l.end)
}

func (l *intentLog) append(record []byte, durable bool) error {
	line := append([]byte("\n"), record...) // the record before may be cut
	l.appending.Lock()
	l.longest = max(l.longest, int64(len(line)))
	room := int64(len(line)) + markRoom
	if durable {
		room += min(roomToSpare+2*l.longest, mostInReserve) // an answer often repeats what was sent
	}
	err := l.reserve(room)
	if err == nil {
		err = l.put(line)
	}
	mine := l.appended
	l.appending.Unlock()
	if err != nil || !durable {
		return err
	}
	return l.syncThrough(mine)
}

// markCompleted uses the room that every record leaves for it.
func (l *intentLog) markCompleted() error {
	l.appending.Lock()
	defer l.appending.Unlock()
	return errors.Join(l.put([]byte("\n"+completedMark)), l.file.Sync())
}

// reserve writes zeros, since a file that is only made longer gets no blocks.
func (l *intentLog) reserve(room int64) error {
	lacking := l.end + room - l.size
	if lacking <= 0 {
		return nil
	}
	const step = 16 << 10
	n, err := l.file.WriteAt(make([]byte, lacking+step), l.size)
	l.size += int64(n)
	if int64(n) >= lacking {
		return nil
	}
	return err
}

func (l *intentLog) put(line []byte) error {
	_, err := l.file.WriteAt(line, l.end)
	if err != nil {
		// A disk that copies on write has no overwriting. There, the reserve is room to give back.
		l.size = l.end
		if err = l.file.Truncate(l.end); err == nil {
			_, err = l.file.WriteAt(line, l.end)
		}
	}
	if err != nil {
		return err
	}
	l.end += int64(len(line))
	l.size = max(l.size, l.end)
	l.appended++
	return nil
}

func (l *intentLog) syncThrough(record int) error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	if l.synced < record && l.syncErr == nil {
		l.appending.Lock()
		l.synced = l.appended
		l.appending.Unlock()
		l.syncErr = l.file.Sync()
	}
	return l.syncErr
}
