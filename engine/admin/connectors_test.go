package admin

import (
	"context"
	"errors"
	"strings"
	"testing"

	"mcpdelta/engine/config"
	"mcpdelta/engine/testkit"
)

func TestAnInterruptedAddKeepsTheConnectorAndClaimsNothingOfIt(t *testing.T) {
	home, tickets := t.TempDir(), testkit.NewConnector(t, "tickets")
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	text, err := AddConnector(ctx, home, NewConnector{Name: "slow", Command: append([]string{tickets.Command}, tickets.Args...)}, nil)
	if !errors.Is(err, context.Canceled) || !strings.HasPrefix(text, "Added slow, not checked.") {
		t.Errorf("%s, %v", text, err)
	}
	kept, err := config.Load(home)
	testkit.Must(t, err)
	_, err = kept.Server("slow")
	testkit.Must(t, err)
}
