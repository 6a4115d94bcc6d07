package automation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A Timer has the system's own scheduler tick a home once a minute.
type Timer struct {
	Home     string // mcpdelta's
	Binary   string
	OS       string // as in runtime.GOOS
	UserHome string
	UID      int
	Getenv   func(string) string
	// Command runs one of the system's programs on that input, and returns what it printed.
	Command func(ctx context.Context, input, name string, args ...string) (string, error)
}

// RunCommand is the Command of a real Timer.
func RunCommand(ctx context.Context, input, name string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, value.OneLine(strings.TrimSpace(complaint.String())))
	}
	return string(out), err
}

// A scheduler is one system's way to run a command each minute.
type scheduler struct {
	on, off func(*Timer, context.Context) error
	caveat  string
}

var schedulers = map[string]scheduler{
	"systemd":        {(*Timer).systemdOn, (*Timer).systemdOff, "It runs while you are logged in. To have it run always: loginctl enable-linger"},
	"cron":           {(*Timer).cronOn, (*Timer).cronOff, "It needs the system's cron service to be running."},
	"launchd":        {(*Timer).launchdOn, (*Timer).launchdOff, "It runs while you are logged in."},
	"Task Scheduler": {(*Timer).windowsOn, (*Timer).windowsOff, "It runs while you are logged in."},
}

func timerFile(home, name string) string { return filepath.Join(home, "automations", name) }

// timerKind returns the scheduler that On last set up for a home, or "".
func timerKind(home string) string {
	kind, _ := os.ReadFile(timerFile(home, "timer")) // there is usually none
	return strings.TrimSpace(string(kind))
}

// name is the same for each On of a home, and differs between homes.
func (t *Timer) name() string {
	sum := sha256.Sum256([]byte(t.Home))
	return fmt.Sprintf("mcpdelta-%x", sum[:4])
}

func (t *Timer) choose(ctx context.Context) string {
	switch kind := timerKind(t.Home); {
	case t.OS == "darwin":
		return "launchd"
	case t.OS == "windows":
		return "Task Scheduler"
	case kind == "systemd" || kind == "cron":
		return kind
	}
	if _, err := t.Command(ctx, "", "systemctl", "--user", "show-environment"); err == nil {
		return "systemd"
	}
	return "cron"
}

// On sets the timer up, or renews it for this binary and this PATH.
func (t *Timer) On(ctx context.Context) (string, error) {
	if strings.ContainsAny(t.Home+t.Binary, "\r\n") {
		return "", errors.New("a scheduler cannot take a path with a line break in it → move the home or the binary")
	}
	kind := t.choose(ctx)
	if err := schedulers[kind].on(t, ctx); err != nil {
		return "", fmt.Errorf("%s could not be set up: %w → have any scheduler run this each minute: mcpdelta automation tick", kind, err)
	}
	if err := config.WriteFile(timerFile(t.Home, "timer"), []byte(kind)); err != nil {
		return "", err
	}
	text := fmt.Sprintf("✓ The timer is on: %s runs what is due each minute, as %s. %s", kind, t.name(), schedulers[kind].caveat)
	return text + t.variablesNote(), nil
}

// variablesNote names the connectors that would find less in the scheduler's environment than in a shell's.
func (t *Timer) variablesNote() (note string) {
	cfg, err := config.Load(t.Home)
	if err != nil {
		return ""
	}
	for _, server := range cfg.Servers {
		if names := server.Variables(); len(names) > 0 {
			note += fmt.Sprintf("\n! %s reads %s, and the timer has none of your shell's variables but PATH → put them in a file, and name it as its envFile",
				server.Name, strings.Join(names, ", "))
		}
	}
	return note
}

// Off takes down what On set up. It touches the system only if there is that.
func (t *Timer) Off(ctx context.Context) (string, error) {
	kind := timerKind(t.Home)
	if _, known := schedulers[kind]; !known {
		return "The timer is already off.", nil
	}
	if err := schedulers[kind].off(t, ctx); err != nil {
		return "", fmt.Errorf("the timer %s could not be taken out of %s: %w", t.name(), kind, err)
	}
	return "The timer is off.", remove(timerFile(t.Home, "tick.sh"), timerFile(t.Home, "timer"))
}

func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
