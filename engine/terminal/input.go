package terminal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// maxInput bounds what is read, far above any program or catalog, so that an endless pipe is refused.
const maxInput = 64 << 20

// ReadProgram returns a program's text: code if it is given, else that of the file, else standard input.
func (t *Terminal) ReadProgram(file string, code *string) (string, error) {
	switch {
	case code != nil:
		return *code, nil
	case file == "" && t.Typing():
		return "", value.Problem{What: "no program was given", Fix: "name a file, use -e CODE, or pipe one in"}
	}
	text, err := t.readText(cmp.Or(file, "-"))
	if errors.Is(err, fs.ErrNotExist) {
		err = value.Problem{What: "there is no file « " + file + " »", Fix: "check its path; a program on the command line goes after -e"}
	}
	return text, err
}

// ParseArgs reads the JSON of --args. Without any, the result is nil.
func ParseArgs(text string) (any, error) {
	if text == "" {
		return nil, nil
	}
	args, err := value.Parse([]byte(text))
	if err != nil {
		return nil, value.Problem{What: "--args is not JSON: " + err.Error(), Fix: `write it as --args '{"id": "T-1"}'`}
	}
	return args, nil
}

// readText returns the text of a file, or of standard input for "-", however
// an editor saved it: with a byte-order mark, as UTF-16, with any line ends.
func (t *Terminal) readText(path string) (string, error) {
	in, name := t.in, "the input"
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer func() { _ = f.Close() }()
		in, name = f, path
	}
	data, err := io.ReadAll(io.LimitReader(in, maxInput+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxInput {
		return "", fmt.Errorf("%s is larger than %d MiB", name, maxInput>>20)
	}
	decoded, _ := config.DecodeText(data)
	text := config.LineEnds.Replace(string(decoded))
	// Guessing a legacy code page could send garbled text to a connector.
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) {
			return "", value.Problem{Where: fmt.Sprintf("%s, line %d", name, i+1), What: "the text is not UTF-8", Fix: "save it as UTF-8"}
		}
	}
	return text, nil
}

// ReadCatalog returns what is inferred from a saved tools/list answer.
func (t *Terminal) ReadCatalog(path string) (*catalog.Catalog, error) {
	text, err := t.readText(path)
	if err != nil {
		return nil, err
	}
	tools, err := catalog.ParseTools([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return catalog.Infer(tools, catalog.Corrections{})
}
