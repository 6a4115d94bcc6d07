package program

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// childFlag is a child's only argument. It reads as a flag so that a binary
// that forgets RunIfChild refuses it. The number changes with the messages:
// an upgrade may replace the binary under a running server.
const (
	childFlagName = "--run-programs="
	childFlag     = childFlagName + "1"
)

// childEnvironment is all that a child inherits: what dates need, and what
// Windows needs to start a process.
var childEnvironment = []string{"TZ", "SYSTEMROOT"}

// A process is a child, as its parent sees it.
type process struct {
	*pipe
	cmd      *exec.Cmd
	stderr   head
	wait     func() error
	outlines []Outline // those of its last job
}

func startProcess() (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(self, childFlag)}
	p.cmd.Env = []string{}
	for _, name := range childEnvironment {
		if setting, ok := os.LookupEnv(name); ok {
			p.cmd.Env = append(p.cmd.Env, name+"="+setting)
		}
	}
	p.cmd.Stderr = &p.stderr
	stdin, inErr := p.cmd.StdinPipe()
	stdout, outErr := p.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	p.pipe, p.wait = newPipe(stdout, stdin), sync.OnceValue(p.cmd.Wait)
	return p, nil
}

// begin sends the job, without its outlines if the child has them already.
func (p *process) begin(job Job, limits Limits) error {
	same := slices.EqualFunc(p.outlines, job.Connectors, sameOutline)
	p.outlines = slices.Clone(job.Connectors)
	return p.send(&jobMessage{Job: job, limits: limits, sameConnectors: same})
}

func sameOutline(a, b Outline) bool {
	return a.Name == b.Name && a.Code == b.Code && a.Unmet == b.Unmet && a.More == b.More &&
		slices.Equal(a.Tools, b.Tools) && slices.Equal(a.Collections, b.Collections) && slices.Equal(a.Helpers, b.Helpers)
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // it may have ended already

// end kills the child, and returns once it is gone.
func (p *process) end() {
	p.kill()
	_ = p.wait() // being killed is an error
}

// whyDead explains a child that stopped talking. Go's runtime ends a process
// whose stack overflows or whose allocation fails, and says so on stderr.
func (p *process) whyDead(readErr error, limits Limits) string {
	p.end()
	said := p.stderr.text.String()
	switch {
	case strings.Contains(said, "stack overflow"), strings.Contains(said, "stack exceeds"):
		return pastStack
	case strings.Contains(said, "out of memory"), strings.Contains(said, "cannot allocate memory"):
		return limits.pastMemory()
	}
	why, _, _ := strings.Cut(strings.TrimSpace(said), "\n")
	if why == "" {
		why = fmt.Sprintf("%v, %v", p.cmd.ProcessState, readErr)
	}
	return problem("the process that ran the program ended ("+why+")", "run it again")
}

// A head keeps the start of what is written to it.
type head struct{ text bytes.Buffer }

func (h *head) Write(data []byte) (int, error) {
	const size = 2048
	h.text.Write(data[:min(len(data), size-h.text.Len())])
	return len(data), nil
}
