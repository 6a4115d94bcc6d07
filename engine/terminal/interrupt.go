package terminal

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// Interruptible returns a context that ends at the first Ctrl-C, SIGTERM or
// hang-up, so that the command can put things back. A second Ctrl-C ends the
// process at once, and leaves the rest to recovery. Until the first call, those
// signals end the process as usual.
func Interruptible() context.Context { return interruptible() }

var interruptible = sync.OnceValue(func() context.Context {
	signals := make(chan os.Signal, 1)
	// A write to a closed pipe must fail, not kill the process in the middle of a task.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		signal.Reset(os.Interrupt)
		cancel()
	}()
	return ctx
})
