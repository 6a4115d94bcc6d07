package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"mcpdelta/engine/config"
)

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// writeScript writes what every Unix scheduler runs, and returns its path. They
// give a bare PATH, on which a connector's npx or uvx would not be found.
func (t *Timer) writeScript() (string, error) {
	path := timerFile(t.Home, "tick.sh")
	script := fmt.Sprintf("# Written by: mcpdelta automation timer on\nexport PATH=%s\nexec %s automation tick --home %s\n",
		shellQuote(t.Getenv("PATH")), shellQuote(t.Binary), shellQuote(t.Home))
	return path, config.WriteFile(path, []byte(script))
}

func (t *Timer) run(ctx context.Context, name string, args ...string) error {
	_, err := t.Command(ctx, "", name, args...)
	return err
}

func (t *Timer) unit(ext string) string {
	return filepath.Join(cmp.Or(t.Getenv("XDG_CONFIG_HOME"), filepath.Join(t.UserHome, ".config")), "systemd", "user", t.name()+ext)
}

// KillMode lets a run that is stopped put its changes back before its connectors are ended.
const (
	systemdService = `[Unit]
Description=Run the mcpdelta automations that are due

[Service]
Type=oneshot
KillMode=mixed
ExecStart=/bin/sh "%s"
`
	systemdTimer = `[Unit]
Description=Run the mcpdelta automations that are due, each minute

[Timer]
OnCalendar=minutely
AccuracySec=1s

[Install]
WantedBy=timers.target
`
)

var systemdEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$")

func (t *Timer) systemdOn(ctx context.Context) error {
	script, err := t.writeScript()
	if err != nil {
		return err
	}
	err = errors.Join(
		config.WriteFile(t.unit(".service"), fmt.Appendf(nil, systemdService, systemdEscapes.Replace(script))),
		config.WriteFile(t.unit(".timer"), []byte(systemdTimer)),
	)
	if err == nil {
		err = t.run(ctx, "systemctl", "--user", "daemon-reload")
	}
	if err == nil {
		err = t.run(ctx, "systemctl", "--user", "enable", "--now", t.name()+".timer")
	}
	if err != nil && timerKind(t.Home) == "" {
		return errors.Join(err, remove(t.unit(".timer"), t.unit(".service")))
	}
	return err
}

func (t *Timer) systemdOff(ctx context.Context) error {
	err := t.run(ctx, "systemctl", "--user", "disable", "--now", t.name()+".timer")
	if err != nil && exists(t.unit(".timer")) {
		return err
	}
	if err := remove(t.unit(".timer"), t.unit(".service")); err != nil {
		return err
	}
	return t.run(ctx, "systemctl", "--user", "daemon-reload")
}

func (t *Timer) cronOn(ctx context.Context) error {
	script, err := t.writeScript()
	if err != nil {
		return err
	}
	// Cron ends the command at a % that has no backslash before it. Outside the quotes, the shell drops one that is left.
	quoted := strings.ReplaceAll(shellQuote(script), "%", `'\%'`)
	return t.setCronLine(ctx, "* * * * * /bin/sh "+quoted+" >/dev/null 2>&1"+t.cronMark()+"\n")
}

func (t *Timer) cronOff(ctx context.Context) error { return t.setCronLine(ctx, "") }

func (t *Timer) cronMark() string { return " # " + t.name() }

// setCronLine replaces this home's line, and keeps all the others. It writes nothing unless it could read them.
func (t *Timer) setCronLine(ctx context.Context, line string) error {
	table, err := t.Command(ctx, "", "crontab", "-l")
	if err != nil && !strings.Contains(err.Error(), "no crontab for") {
		return err
	}
	var kept strings.Builder
	for old := range strings.Lines(table) {
		if old = strings.TrimSuffix(old, "\n"); !strings.HasSuffix(old, t.cronMark()) {
			kept.WriteString(old + "\n")
		}
	}
	_, err = t.Command(ctx, kept.String()+line, "crontab", "-")
	return err
}

const launchdAgent = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array><string>/bin/sh</string><string>%s</string></array>
  <key>StartInterval</key><integer>60</integer>
  <key>RunAtLoad</key><true/>
</dict>
</plist>
`

func (t *Timer) agent() string {
	return filepath.Join(t.UserHome, "Library", "LaunchAgents", t.name()+".plist")
}

func (t *Timer) agentTarget() string { return fmt.Sprintf("gui/%d/%s", t.UID, t.name()) }

func (t *Timer) agentLoaded(ctx context.Context) bool {
	return t.run(ctx, "launchctl", "print", t.agentTarget()) == nil
}

func (t *Timer) launchdOn(ctx context.Context) error {
	script, err := t.writeScript()
	if err == nil {
		err = config.WriteFile(t.agent(), fmt.Appendf(nil, launchdAgent, t.name(), html.EscapeString(script)))
	}
	if err != nil || t.agentLoaded(ctx) {
		return err
	}
	if err := t.run(ctx, "launchctl", "bootstrap", fmt.Sprint("gui/", t.UID), t.agent()); err != nil {
		return errors.Join(err, remove(t.agent()))
	}
	return nil
}

func (t *Timer) launchdOff(ctx context.Context) error {
	if t.agentLoaded(ctx) {
		if err := t.run(ctx, "launchctl", "bootout", t.agentTarget()); err != nil {
			return err
		}
	}
	return remove(t.agent())
}

// A task that is made without XML does not run on battery. conhost keeps a window from opening each minute.
const windowsTask = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
  </Settings>
  <Actions>
    <Exec><Command>conhost.exe</Command><Arguments>%s</Arguments></Exec>
  </Actions>
</Task>
`

func (t *Timer) windowsOn(ctx context.Context) error {
	arguments := `--headless "` + t.Binary + `" automation tick --home "` + t.Home + `"`
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	task, err := encoder.Bytes(fmt.Appendf(nil, windowsTask, html.EscapeString(arguments)))
	path := timerFile(t.Home, "task.xml")
	if err == nil {
		err = config.WriteFile(path, task)
	}
	if err != nil {
		return err
	}
	return errors.Join(t.run(ctx, "schtasks", "/Create", "/F", "/TN", t.name(), "/XML", path), remove(path))
}

func (t *Timer) windowsOff(ctx context.Context) error {
	err := t.run(ctx, "schtasks", "/Delete", "/F", "/TN", t.name())
	if err != nil && t.run(ctx, "schtasks", "/Query", "/TN", t.name()) == nil {
		return err
	}
	return nil
}
