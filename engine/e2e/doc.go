// Package e2e holds the tests that drive the built binary, and nothing else.
//
// Each testdata/script/TOPIC/NAME.txtar is a testscript, run as
// TestScript/TOPIC/NAME in a home of its own, with $HOME, $MCPDELTA_HOME and
// $HISTORY set. Beside testscript's own commands, a script has these.
//
// A VALUE is JSON if it reads as JSON, else a string; @FILE stands for the
// file's text. A PATH has dots between its steps: tickets.0.status.
//
// Connectors:
//
//	connector NAME [kind=KIND] [--FLAG=X…] [KEY=VALUE…]
//	                          adds a built-in connector, of the kind NAME unless
//	                          given, with flags as in demo.ParseFlags, and settings;
//	                          kind=memory is the real npm server, with $MEMORY_FILE
//	setting NAME KEY=VALUE…   changes its settings: mode=auto timeout=1
//	writes NAME [N | FILE]    prints the writes it received since the last `writes`,
//	                          one a line, and checks their number or their text
//	calls NAME [N | FILE]     the same for all calls, since the last `calls`
//	state NAME [PATH]         prints what it holds, as compact JSON
//	poke NAME PATH=VALUE…     changes what it holds, as a colleague would
//	fault NAME [MISHAP [on=TOOL] [nth=N] [after=true]]
//	                          replaces the demo.Fault that lies in wait
//	stalled NAME              waits until a call is stalled
//	release NAME              lets it go on
//
// An AI app, which is a real MCP client on one `mcpdelta serve`, started on
// first use. The answer is the standard output, and ! expects isError:
//
//	[!] delta [FILE] [KEY=VALUE…]        FILE holds the code
//	[!] delta_read [FILE] [KEY=VALUE…]
//	[!] delta_apply KEY=VALUE…
//	[!] tool NAME [KEY=VALUE…]           any other tool
//	upfront                   prints the instructions and the tools' descriptions
//	serve [FLAG…]             starts a new conversation, in the current folder
//	user accept|decline|cancel
//	                          how the app's user answers from now on; only an app
//	                          started after the first `user` can be asked
//	asked N                   prints the questions since the last `asked`, and
//	                          checks their number
//
// Commands:
//
//	[!] mcpdelta ARG…         `exec mcpdelta` works too, for the background
//	exitcode N                checks how the last `mcpdelta` ended
//	[!] git ARG…
//	capture VAR REGEXP        sets VAR to the match, or its group, in the last output
//
// After a tool or `mcpdelta`, $ID is the first task id in the output that the
// script had not met; with none, it stays as it was.
//
// A test file adds a command by putting it in scriptCommands from an init function.
package e2e
