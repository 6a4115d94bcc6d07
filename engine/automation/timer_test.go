package automation

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpdelta/engine/config"
)

// A system stands in for the programs that a Timer runs.
type system struct {
	failing  map[string]string // the complaint of each command that starts so
	crontab  string
	task     []byte
	commands []string
}

func (s *system) command(_ context.Context, input, name string, args ...string) (string, error) {
	line := name + " " + strings.Join(args, " ")
	s.commands = append(s.commands, line)
	for start, complaint := range s.failing {
		if strings.HasPrefix(line, start) {
			return "", errors.New(complaint)
		}
	}
	if line == "crontab -" {
		s.crontab = input
	} else if strings.HasPrefix(line, "schtasks /Create") {
		s.task, _ = os.ReadFile(args[len(args)-1])
	}
	return s.crontab, nil
}

// newTimer's paths hold all that needs escaping, and its binary prints how it was run.
func newTimer(t *testing.T, goos string, s *system) *Timer {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it runs a shell")
	}
	dir := filepath.Join(t.TempDir(), `it's 100% "a" $b & <c>`)
	timer := &Timer{
		Home: filepath.Join(dir, "home"), Binary: filepath.Join(dir, "mcpdelta"), OS: goos, UserHome: dir, UID: 501, Command: s.command,
		Getenv: func(name string) string { return map[string]string{"PATH": "/my tools:/bin"}[name] },
	}
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(timer.Binary, []byte("#!/bin/sh\nprintf '%s|' \"$PATH\" \"$@\" > \"$0.ran\"\n"), 0o700))
	return timer
}

func turn(t *testing.T, to func(context.Context) (string, error)) {
	t.Helper()
	_, err := to(t.Context())
	must(t, err)
}

func wantTicks(t *testing.T, timer *Timer, args ...string) {
	t.Helper()
	must(t, exec.CommandContext(t.Context(), "/bin/sh", args...).Run())
	ran, err := os.ReadFile(timer.Binary + ".ran")
	must(t, err)
	wantIn(t, string(ran), "/my tools:/bin|automation|tick|--home|"+timer.Home+"|")
}

func TestCronGetsOneLineAndKeepsTheOthers(t *testing.T) {
	const theirs = "MAILTO=me\n0 3 * * * backup\n"
	s := &system{crontab: theirs, failing: map[string]string{"systemctl": "no bus"}}
	timer := newTimer(t, "linux", s)
	turn(t, timer.On)
	turn(t, timer.On)
	command, ok := strings.CutPrefix(s.crontab, theirs+"* * * * * ")
	if !ok || strings.Count(command, "\n") != 1 || strings.Count(command, "%") != strings.Count(command, `\%`) {
		t.Fatal(s.crontab)
	}
	wantTicks(t, timer, "-c", strings.ReplaceAll(command, `\%`, "%"))
	turn(t, timer.Off)
	if s.crontab != theirs || timerKind(timer.Home) != "" {
		t.Error(s.crontab)
	}

	s.failing["crontab -l"] = "permission denied"
	if _, err := timer.On(t.Context()); err == nil || s.crontab != theirs {
		t.Errorf("a table that could not be read was replaced: %v", err)
	}
	s.failing["crontab -l"] = "no crontab for me"
	turn(t, timer.On)
}

func TestSystemdGetsATimerAndAFailureLeavesNone(t *testing.T) {
	s := &system{}
	timer := newTimer(t, "linux", s)
	turn(t, timer.Off)
	if s.commands != nil {
		t.Error("off touched a system that has no timer:", s.commands)
	}
	turn(t, timer.On)
	service, err := os.ReadFile(timer.unit(".service"))
	must(t, err)
	wantIn(t, string(service), `/it's 100%% \"a\" $$b & <c>/home/automations/tick.sh"`)
	wantTicks(t, timer, timerFile(timer.Home, "tick.sh"))
	turn(t, timer.Off)
	wantIn(t, fmt.Sprint(s.commands), "enable --now "+timer.name()+".timer", "disable --now "+timer.name()+".timer")

	s.failing = map[string]string{"systemctl --user enable": "refused"}
	_, err = timer.On(t.Context())
	wantIn(t, fmt.Sprint(err), "systemd could not be set up: refused")
	if exists(timer.unit(".timer")) || exists(timer.unit(".service")) || timerKind(timer.Home) != "" {
		t.Error("a unit is left")
	}
}

func TestLaunchdGetsAnAgent(t *testing.T) {
	s := &system{failing: map[string]string{"launchctl print": "not loaded"}}
	timer := newTimer(t, "darwin", s)
	turn(t, timer.On)
	text, err := os.ReadFile(timer.agent())
	must(t, err)
	var agent struct {
		Arguments []string `xml:"dict>array>string"`
	}
	must(t, xml.Unmarshal(text, &agent))
	wantTicks(t, timer, agent.Arguments[1:]...)
	s.failing = nil
	turn(t, timer.Off)
	wantIn(t, fmt.Sprint(s.commands, exists(timer.agent())), "bootstrap gui/501 "+timer.agent(), "bootout gui/501/"+timer.name(), "] false")
}

func TestTaskSchedulerGetsATask(t *testing.T) {
	s := &system{}
	timer := newTimer(t, "windows", s)
	turn(t, timer.On)
	text, _ := config.DecodeText(s.task)
	_, body, _ := strings.Cut(string(text), "?>")
	var task struct {
		Arguments string `xml:"Actions>Exec>Arguments"`
	}
	must(t, xml.Unmarshal([]byte(body), &task))
	wantIn(t, task.Arguments, `"`+timer.Binary+`" automation tick --home "`+timer.Home+`"`)
	turn(t, timer.Off)
	wantIn(t, fmt.Sprint(s.commands), "schtasks /Delete /F /TN "+timer.name())
}
