package resource

// A Notice tells of something that was done besides, or otherwise than, what was asked. Package report words each.
type Notice struct {
	Code    Code   `json:"code"`
	Subject string `json:"subject,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// A Code is one kind of notice.
type Code string

// The codes, with what Subject and Detail hold.
const (
	AddedLast        Code = "added-last"        // an object, and its lines that no tool orders
	Archived         Code = "archived"          // a new object, and the tool that puts it away in place of a delete
	AlreadyThere     Code = "already-there"     // a value, and the list that holds it
	Existed          Code = "existed"           // an object that a create answered with
	MayHaveExisted   Code = "may-have-existed"  // an object that a create answered with, and that nothing shows to be new
	BystanderUnread  Code = "bystander-unread"  // an object that a delete may have taken, and the error
	Answered         Code = "answered"          // a tool, and what it said to a call that does not show
	DependentsUnread Code = "dependents-unread" // an object to be deleted, and what could not be searched
	WorkedAnyway     Code = "worked-anyway"     // a tool that answered with a failure
	LineMerged       Code = "line-merged"       // a kind of line, one of which went into an older one
	FailedButMade    Code = "failed-but-made"   // a tool, and the object that it changed
	ListShort        Code = "list-short"        // what was listed, and why there may be more
	MayBeCut         Code = "may-be-cut"        // a text that a call sends on, and what suggests that it was not read whole
	CopyChanged      Code = "copy-changed"      // a tool whose answer the program changed
	Garbled          Code = "garbled"           // a tool, and a file whose bytes it replaced
	ReadAhead        Code = "read-ahead"        // a tool that the program called after its writes, which were still waiting
	DocumentsShort   Code = "documents-short"   // a kind of document, and why there may be more
	NotText          Code = "not-text"          // a document that does not survive the text form
	NotRecorded      Code = "not-recorded"      // a task, and why the history lacks its end
	RefusalLost      Code = "refusal-lost"      // nothing, and why the history lacks a refusal
)
