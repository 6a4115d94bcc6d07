package apps

import (
	"errors"
	"fmt"
	"strings"

	"mcpdelta/engine/automation"
)

// checkAutomations finds nothing in a home that has none.
func (m *Machine) checkAutomations() (findings []Finding) {
	const subject = "automations"
	list, err := (&automation.Store{Home: m.Home, Runner: m.Automations}).List()
	if err != nil {
		findings = append(findings, problem(subject, err, "mcpdelta automation list"))
	}
	for _, one := range list.Automations {
		if one.Alert == "" {
			continue
		}
		finding := problem(subject, errors.New(one.Alert), "")
		if !one.Paused {
			finding.Level = Warning
		}
		findings = append(findings, finding)
	}
	if list.LacksTimer() {
		what, fix, _ := strings.Cut(automation.NoTimer, " → ")
		findings = append(findings, Finding{Warning, subject, what, fix})
	}
	if findings == nil && len(list.Automations) > 0 {
		return []Finding{{OK, subject, fmt.Sprintf("%d, and none needs you", len(list.Automations)), ""}}
	}
	return findings
}
