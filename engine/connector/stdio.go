package connector

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
)

// grace is how long a process gets to exit after its input is closed, and
// again after it is asked to.
const grace = time.Second

// A process is a connector on stdio.
type process struct {
	session *session
	group   *group
	stdin   *os.File
	turn    chan struct{} // held while a message is written
	exited  chan struct{}
	gone    chan struct{} // closed once all that it started is gone too
	said    tail
}

func startProcess(s *session) (*process, error) {
	cmd, err := command(s.conn.launch, s.conn.pool.home)
	if err != nil {
		return nil, err
	}
	// With pipes of its own, Wait would also wait for grandchildren that hold them.
	var ours, theirs [3]*os.File
	defer func() { closeAll(theirs[:]...) }()
	if theirs[0], ours[0], err = os.Pipe(); err == nil {
		if ours[1], theirs[1], err = os.Pipe(); err == nil {
			ours[2], theirs[2], err = os.Pipe()
		}
	}
	p := &process{session: s, stdin: ours[0], turn: make(chan struct{}, 1), exited: make(chan struct{}), gone: make(chan struct{})}
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
		p.group, err = startGroup(cmd)
	}
	if err != nil {
		closeAll(ours[:]...)
		return nil, fmt.Errorf("cannot run its command: %w", err)
	}
	go p.run(cmd, ours[1], ours[2])
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe holds nothing to flush, and may be nil or closed
	}
}

// run reads the process until it exits, then ends the session with the cause.
func (p *process) run(cmd *exec.Cmd, stdout, stderr *os.File) {
	defer close(p.gone)
	var readers sync.WaitGroup
	readers.Go(func() { _, _ = io.Copy(&p.said, stderr) })
	readers.Go(func() {
		p.read(stdout)
		go p.close() // a process with no output is of no use
	})
	_ = cmd.Wait() // the state below says it all
	close(p.exited)

	// What it wrote last is still in the pipes, which a grandchild may hold open.
	drained := make(chan struct{})
	go func() { readers.Wait(); close(drained) }()
	if !within(drained, grace/4) {
		p.group.terminate()
		within(drained, grace)
	}
	p.group.kill()
	p.session.end(fmt.Errorf("its process ended (%s)%s", cmd.ProcessState, p.note()))
	go closeAll(p.stdin, stdout, stderr) // on Windows, closing waits for a read
}

func within(done <-chan struct{}, d time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

// read hands each line of output to the session. What is not a message, such
// as a banner or a log line, is kept for errors.
func (p *process) read(stdout io.Reader) {
	lines := bufio.NewReaderSize(stdout, 64<<10)
	for {
		line, end, err := ReadLine(lines)
		start := bytes.Index(line, []byte(`{"`))
		switch {
		case end != nil:
			if !p.session.lose(line, end, errTooLarge) {
				p.session.end(errTooLarge)
				return
			}
		case len(line) == 0, p.session.receive(line, nil):
		case start > 0 && p.session.receive(line[start:], nil): // after a prompt with no newline
		default:
			_, _ = p.said.Write(line)
		}
		if err != nil {
			return
		}
	}
}

// ReadLine returns the next line, valid until the next read. Of a line over
// MaxAnswer it returns only the start and the end; otherwise end is nil.
func ReadLine(r *bufio.Reader) (line, end []byte, err error) {
	for {
		chunk, err := r.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case line == nil && !full:
			return chunk, nil, err
		case end == nil && len(line)+len(chunk) <= MaxAnswer:
			line = append(line, chunk...)
		case end == nil:
			line, end = bytes.Clone(line[:edge]), append(bytes.Clone(line[len(line)-edge:]), chunk...)
		default:
			end = append(end[len(end)-edge:], chunk...)
		}
		if !full {
			return line, end, err
		}
	}
}

func (p *process) send(ctx context.Context, m *message) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-p.exited:
	default:
		if !m.leave() {
			return errNotSent
		}
		n, err := p.stdin.Write(append(m.data, '\n'))
		if err == nil {
			return nil
		}
		if n == 0 {
			m.state.Store(withdrawn)
		}
	}
	p.close()
	return context.Cause(p.session.ctx)
}

func (p *process) greeted(string) {}

func (p *process) note() string {
	if text := p.said.String(); text != "" {
		return "; it said: " + p.session.conn.mask(text)
	}
	return ""
}

func (p *process) close() {
	go closeAll(p.stdin)
	if !within(p.exited, grace) {
		p.group.terminate()
		if !within(p.exited, grace) {
			p.group.kill()
		}
	}
	within(p.gone, 5*grace)
}

// A tail keeps the last of what a process wrote beside its messages.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	const most = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.text)+len(data) > most
	t.text = append(t.text, data[max(len(data)-most, 0):]...)
	t.text = t.text[max(len(t.text)-most, 0):]
	return len(data), nil
}

var stackFrame = regexp.MustCompile(`^(at .*[):\d{]|File ".*|\^+|[{}\[\]],?)$`)

// String returns the last few lines as one, without stack frames or control
// characters. It keeps lines whole, so that a secret in one can be masked.
func (t *tail) String() string {
	t.mu.Lock()
	lines := strings.Split(uncoloured(strings.ToValidUTF8(string(t.text), "")), "\n")
	if t.cut {
		lines = lines[1:]
	}
	t.mu.Unlock()
	var kept []string
	for _, line := range lines {
		line = strings.Join(strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
		if line != "" && len(line) <= 1000 && !stackFrame.MatchString(line) {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept[max(len(kept)-6, 0):], " | ")
}
