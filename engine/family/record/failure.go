package record

import (
	"errors"
	"regexp"

	"mcpdelta/engine/connector"
)

var (
	notFound = regexp.MustCompile(`(?i)not[ _]?found|no such |does ?n[o']t exist|\b404\b|\bENOENT\b|could ?n[o']t (be )?f(i|ou)nd|cannot find|\bno \w+( \w+)? (found|with|named|exists)\b`)
	// These are failures of the route or the server, whatever else the message says.
	unreachable = regexp.MustCompile(`(?i)(^|status:? |code:? |HTTP |error:? )5\d\d\b|internal server error|\bENOTFOUND\b|(host|tool|method|command|module|token|credentials?|session) ?\S* (was |is )?not found|no such host|access denied|permission denied|unauthori[sz]ed`)
)

func saysMissing(message string) bool {
	return notFound.MatchString(message) && !unreachable.MatchString(message)
}

// refusal returns the server's own failure in err, or nil.
func refusal(err error) *connector.ToolError {
	var failure *connector.ToolError
	errors.As(err, &failure)
	return failure
}
