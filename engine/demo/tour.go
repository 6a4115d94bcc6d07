package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/value"
)

const tourProgram = `const t = await tickets.ticket.get("T-1");
t.status = "closed";
t.labels.push("late");
t.comments.push({ body: "Closed: fixed in 2.3" });`

// Tour shows one task from program to undo, in a new temporary home that it
// leaves to play with. It plays the AI app on a real `mcpdelta serve`, so each
// answer shown is the product's own.
func Tour(ctx context.Context, out io.Writer) error {
	t := &tour{ctx: ctx, out: out}
	if err := t.setUp(); err != nil {
		return fmt.Errorf("cannot set up the demo: %w", err)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "demo", Version: "1"}, nil)
	app, err := client.Connect(ctx, &mcp.CommandTransport{Command: t.command("serve", "--app", "demo")}, nil)
	if err != nil {
		return fmt.Errorf("cannot start the demo's server: %w", err)
	}
	t.app = app
	return errors.Join(t.play(), app.Close())
}

type tour struct {
	ctx       context.Context
	out       io.Writer
	home      string
	binary    string
	installed bool // binary is the mcpdelta on the PATH
	app       *mcp.ClientSession
}

var taskID = regexp.MustCompile(`d_[0-9a-f]+`)

func (t *tour) play() error {
	t.show("1. Your AI writes the task as one program, here for a built-in tickets connector.", tourProgram)
	plan, err := t.ask("2. mcpdelta checks it, and plans the fewest calls. Nothing has changed yet.", "delta", "code", tourProgram, "dryRun", true)
	if err != nil {
		return err
	}
	applied, err := t.ask("3. It makes them all or none, then reads the ticket back.", "delta_apply", "delta", taskID.FindString(plan))
	if err != nil {
		return err
	}
	id := taskID.FindString(applied)
	diff, err := t.diff(id)
	if err != nil {
		return err
	}
	t.show(fmt.Sprintf("4. The task is a commit: git diff %s^ %[1]s", id), diff)
	if _, err := t.ask("5. Undo puts the ticket back.", "delta_apply", "undo", id); err != nil {
		return err
	}
	t.show("Keep playing. The demo has a home of its own, and touched nothing else:", t.nextSteps(id))
	_, err = fmt.Fprintln(t.out, "To use your own MCP servers: open a new terminal, and run `mcpdelta switch`.")
	return err
}

// show leaves a failure to write for the tour's last line to report.
func (t *tour) show(title, body string) {
	_, _ = fmt.Fprintf(t.out, "%s\n\n    %s\n\n", title, strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n    "))
}

// ask calls a tool as an AI would, and shows the answer.
func (t *tour) ask(title, tool string, args ...any) (string, error) {
	result, err := t.app.CallTool(t.ctx, &mcp.CallToolParams{Name: tool, Arguments: value.Of(args...)})
	if err != nil {
		return "", err
	}
	var answer string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			answer += text.Text
		}
	}
	if result.IsError {
		return "", errors.New(answer)
	}
	t.show(title, answer)
	return answer, nil
}

func (t *tour) diff(id string) (string, error) {
	out, err := t.command("show", id, "--json").Output()
	if err != nil {
		return "", fmt.Errorf("show %s: %w", id, err)
	}
	var task struct{ Diff string }
	err = json.Unmarshal(out, &task)
	return task.Diff, err
}

func (t *tour) nextSteps(id string) string {
	steps := []string{"export MCPDELTA_HOME=" + shellWord(t.home), "alias mcpdelta=" + shellWord(shellWord(t.binary))}
	if runtime.GOOS == "windows" {
		steps = []string{"$env:MCPDELTA_HOME = '" + t.home + "'", "Set-Alias mcpdelta '" + t.binary + "'"}
	}
	if t.installed {
		steps = steps[:1]
	}
	return strings.Join(append(steps,
		"mcpdelta api",
		"mcpdelta run -e 'await tickets.ticket.create({ title: `Try mcpdelta` })'",
		"mcpdelta journal",
		"mcpdelta ui",
		"git -C "+shellWord(filepath.Join(t.home, "history"))+" show "+id,
	), "\n")
}

func shellWord(text string) string {
	if strings.ContainsAny(text, " '\"$&();<>|*?#`") {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return text
}

func (t *tour) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, t.binary, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = t.home, append(os.Environ(), "MCPDELTA_HOME="+t.home), os.Stderr
	return cmd
}

func (t *tour) setUp() (err error) {
	if t.home, err = os.MkdirTemp("", "mcpdelta-demo-"); err != nil {
		return err
	}
	if t.binary, err = os.Executable(); err != nil {
		return err
	}
	// The home needs the binary as its connector, and one that is not installed may not last.
	t.installed = onPath(t.binary)
	if !t.installed {
		built := t.binary
		t.binary = filepath.Join(t.home, filepath.Base(built))
		if err := linkOrCopy(built, t.binary); err != nil {
			return err
		}
	}
	// Under the default mode, the undo would stop to ask before it deletes the comment.
	args := []string{"demo-server", "tickets", "--dir", filepath.Join(t.home, "tickets"), "--with", "comments"}
	config := value.Of("mcpServers", value.Of("tickets", value.Of("command", t.binary, "args", args, "mode", "auto")))
	return os.WriteFile(filepath.Join(t.home, "config.json"), value.Pretty(config), 0o600)
}

func onPath(binary string) bool {
	found, _ := exec.LookPath("mcpdelta") // with none, the next step fails
	installed, err := os.Stat(found)
	this, _ := os.Stat(binary)
	return err == nil && os.SameFile(installed, this)
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
