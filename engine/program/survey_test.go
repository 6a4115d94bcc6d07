package program

import (
	"strings"
	"testing"
)

func TestSurveyNamesConnectorsAndRunsNothing(t *testing.T) {
	var r Runner
	defer r.Close()
	known := []Outline{{Name: "tickets", Code: "tickets"}, {Name: "my mail", Code: "my_mail"}}
	for source, want := range map[string]string{
		`// my_mail.send({})` + "\n" + `const t: any = await tickets.ticket.get("my_mail"); for (;;);`: "tickets",
		`await world["my mail"].send({ tickets: args.tickets }); await world.commit();`:                "my mail",
		`export default async function () { await globalThis.tickets.x(); my_mail.send() }`:            "tickets,my mail",
		`await world[args.name].send()`: "?",
		`const { tickets: t } = world;`: "?",
		"const a = 1;\nconst b = (;":    "line 2",
	} {
		s, err := r.Survey(t.Context(), source, known)
		got := strings.Join(s.Names, ",") + map[bool]string{true: "?"}[s.Computes]
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v", source, got, err)
		}
	}
}
