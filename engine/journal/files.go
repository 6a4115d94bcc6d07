package journal

import (
	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// Files returns the files on the main branch by path, with their secrets restored.
func (j *Journal) Files() (files map[string][]byte, err error) {
	err = j.explain("read", j.store.View(func(r *gitstore.Reader) error {
		newest, err := head(r)
		if err == nil {
			files, _, err = j.vault.readFiles(r, newest)
		}
		return err
	}))
	return files, err
}

// ChangeFiles commits e with the files as change leaves them. No other process
// writes meanwhile. change may fill in e, and must not use the journal; if it
// fails, nothing is written.
func (j *Journal) ChangeFiles(e *Entry, secrets *value.Secrets, change func(files map[string][]byte) error) error {
	return j.write(draft{entry: e, secrets: secrets, change: change})
}

func (v *vault) readFiles(r *gitstore.Reader, head gitstore.Hash) (map[string][]byte, map[string]gitstore.Hash, error) {
	files := map[string][]byte{}
	if head.IsZero() {
		return files, nil, nil
	}
	l, err := readLink(r, head)
	if err != nil {
		return nil, nil, err
	}
	blobs, err := r.Files(l.commit.Tree)
	if err != nil {
		return nil, nil, err
	}
	_, err = v.restore(func(find value.Unsealer) error {
		for path, blob := range blobs {
			content, err := r.Blob(blob)
			if err != nil {
				return err
			}
			files[path] = []byte(find.UnsealText(string(content)))
		}
		return nil
	})
	return files, blobs, err
}

// changeFiles returns the new tree. A file that did not change keeps its blob,
// and with it any reference to a secret that this home's vault lacks.
func (w *writer) changeFiles(d draft) (gitstore.Hash, error) {
	files, old, err := w.vault.readFiles(w.Reader, w.from)
	if err != nil {
		return gitstore.Hash{}, err
	}
	before := map[string]string{}
	for path, content := range files {
		before[path] = string(content)
	}
	if err := d.change(files); err != nil {
		return gitstore.Hash{}, err
	}
	blobs := map[string]gitstore.Hash{}
	err = w.vault.seal(d.secrets, func(sealer *value.Sealer) error {
		for path, content := range files {
			if was, ok := before[path]; ok && was == string(content) {
				blobs[path] = old[path]
				continue
			}
			d.secrets.CollectText(string(content))
			blobs[path] = w.AddBlob([]byte(sealer.SealText(string(content))))
		}
		return nil
	})
	return w.AddTree(blobs), err
}
