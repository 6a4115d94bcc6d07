package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore/disk"
)

// recentSecrets is how much of the vault's end a process loads, so that its
// cost stops growing. Those are the secrets that are also hidden in later entries.
const recentSecrets = 256 << 10

// A vault holds the secrets that the history refers to, one JSON line each, in
// a file that grows until a prune writes it anew. A reference is random, so the repository alone
// shows no more than which of its secrets are equal.
type vault struct {
	path, lockPath string

	mu         sync.Mutex
	generation string         // of the file that was loaded
	read       int64          // where the loaded part of the file ends
	values     map[string]any // by reference
	refs       map[any]string // by value
	known      *value.Secrets // those worth hiding in later entries too
	unsent     []byte         // lines that are not yet in the file
	synced     bool           // every loaded line is durable
}

type vaultLine struct {
	Ref   string    `json:"ref"`
	Value value.Box `json:"value"`
}

// A file that a prune wrote starts with a line of its own, which tells the
// processes that are running to forget the references that they know.
const (
	generationStart = `{"generation":"`
	generationSize  = len(generationStart) + 16
)

// load reads what other processes have added.
func (v *vault) load() error {
	f, err := os.Open(v.path)
	if errors.Is(err, fs.ErrNotExist) {
		v.follow("", 0)
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // only read
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	generation := make([]byte, generationSize)
	if _, err := f.ReadAt(generation, 0); err != nil || !bytes.HasPrefix(generation, []byte(generationStart)) {
		generation = nil
	}
	v.follow(string(generation), size)
	added, err := io.ReadAll(io.NewSectionReader(f, v.read, size-v.read))
	added = added[:bytes.LastIndexByte(added, '\n')+1] // the rest may still be on its way
	for text := range bytes.Lines(added) {
		v.take(text)
	}
	v.read += int64(len(added))
	return err
}

// follow starts afresh unless the file is the one that was loaded, or has grown from it.
func (v *vault) follow(generation string, size int64) {
	if v.values != nil && generation == v.generation && size >= v.read {
		return
	}
	v.generation, v.read = generation, max(0, size-recentSecrets)
	v.values, v.refs, v.known = map[string]any{}, map[any]string{}, value.NewSecrets()
}

// take remembers a line of the file. One that a crash cut short was never referred to.
func (v *vault) take(text []byte) {
	var line vaultLine
	if json.Unmarshal(text, &line) == nil && v.values[line.Ref] == nil {
		v.remember(line.Ref, line.Value.V)
		v.synced = false
	}
}

// search looks in the whole file for a secret that is too old to be loaded.
func (v *vault) search(file []byte, ref string) {
	for v.values[ref] == nil {
		at := bytes.Index(file, []byte(`"`+ref+`"`))
		if at < 0 {
			return
		}
		var line []byte
		line, file, _ = bytes.Cut(file[bytes.LastIndexByte(file[:at], '\n')+1:], []byte("\n"))
		v.take(line)
	}
}

func (v *vault) remember(ref string, secret any) {
	switch secret.(type) {
	case string, value.Number:
		v.values[ref], v.refs[secret] = secret, ref
		if text := value.Text(secret); value.Distinctive(text) {
			v.known.Add(text)
		}
	}
}

// seal calls use with a reversible Sealer. Once it returns, the secrets that were sealed are durable.
func (v *vault) seal(secrets *value.Secrets, use func(*value.Sealer) error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.load(); err != nil {
		return err
	}
	used := false
	err := use(&value.Sealer{Secrets: secrets, Earlier: v.known, Keep: func(secret any) string {
		used = true
		if _, ok := v.refs[secret]; !ok {
			line := vaultLine{randomHex(8), value.Box{V: secret}}
			text, _ := marshal(line) // a string or a number
			v.unsent, v.synced = append(append(v.unsent, text...), '\n'), false
			v.remember(line.Ref, secret)
		}
		return v.refs[secret]
	}})
	if err != nil || !used || v.synced {
		return err
	}
	return v.sync()
}

func (v *vault) sync() error {
	f, err := os.OpenFile(v.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if len(v.unsent) > 0 {
		_, err = f.Write(append([]byte("\n"), v.unsent...)) // the line before may be cut
	}
	if err = errors.Join(err, f.Sync(), f.Close(), disk.SyncDir(filepath.Dir(v.path))); err != nil {
		return err
	}
	v.unsent, v.synced = nil, true
	return v.load() // so that a file removed later is seen to have shrunk
}

// restore calls use with an Unsealer, and reports whether some secret was not in the vault.
// What it restores is hidden again in whatever this process writes next, such as an undo.
func (v *vault) restore(use func(value.Unsealer) error) (missing bool, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var loadErr error
	load := sync.OnceFunc(func() { loadErr = v.load() })
	whole := sync.OnceValue(func() []byte {
		file, err := os.ReadFile(v.path)
		if !errors.Is(err, fs.ErrNotExist) {
			loadErr = errors.Join(loadErr, err)
		}
		return file
	})
	err = use(func(ref string) any {
		load()
		if v.values[ref] == nil {
			v.search(whole(), ref)
		}
		secret := v.values[ref]
		if secret == nil {
			missing = true
		} else {
			v.known.Add(value.Text(secret))
		}
		return secret
	})
	return missing, errors.Join(err, loadErr)
}

// AddSecrets teaches to the secrets that the journal hides by itself: the
// distinctive ones of recent entries, and all that this process has restored.
func (j *Journal) AddSecrets(to *value.Secrets) error {
	v := j.vault
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.load(); err != nil {
		return j.explain("read", err)
	}
	to.AddAll(v.known)
	return nil
}
