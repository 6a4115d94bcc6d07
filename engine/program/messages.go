package program

// A job is one exchange: the parent sends a jobMessage; the child sends
// requests and logs, and gets a reply to each request; then it sends an endMessage.
const (
	tagJob byte = iota + 1
	tagRequest
	tagReply
	tagLog
	tagEnd
)

func messageTagged(tag byte) message {
	switch tag {
	case tagJob:
		return &jobMessage{}
	case tagRequest:
		return &requestMessage{}
	case tagReply:
		return &replyMessage{}
	case tagLog:
		return &logMessage{}
	case tagEnd:
		return &endMessage{}
	}
	return nil
}

type jobMessage struct {
	Job
	limits Limits
	// sameConnectors stands for the outlines of this child's last job.
	sameConnectors bool
}

func (*jobMessage) tag() byte { return tagJob }

func (m *jobMessage) fields(c *coder) {
	c.string(&m.Source)
	c.value(&m.Args)
	c.bool(&m.survey)
	c.string((*string)(&m.Pending))
	integer(c, &m.limits.Compute)
	integer(c, &m.limits.Memory)
	if c.bool(&m.sameConnectors); m.sameConnectors {
		return
	}
	list(c, &m.Connectors, c.outline)
}

func (c *coder) outline(o *Outline) {
	c.string(&o.Name)
	c.string(&o.Code)
	list(c, &o.Tools, c.string)
	list(c, &o.Collections, c.string)
	list(c, &o.Helpers, c.string)
	c.bool(&o.Unmet)
	c.bool(&o.More)
}

type requestMessage struct {
	id int
	Request
}

func (*requestMessage) tag() byte { return tagRequest }

func (m *requestMessage) fields(c *coder) {
	integer(c, &m.id)
	integer(c, &m.Kind)
	c.string(&m.Connector)
	c.string(&m.Name)
	list(c, &m.Args, c.value)
	integer(c, &m.Handle)
	list(c, &m.Edits, c.edit)
	integer(c, &m.Line)
	c.string(&m.Recipe)
}

func (c *coder) edit(e *Edit) {
	integer(c, &e.Handle)
	c.object(&e.Value)
	list(c, &e.Assigned, c.string)
}

type replyMessage struct {
	id int
	Reply
	failed  bool
	failure string
}

func (*replyMessage) tag() byte { return tagReply }

func (m *replyMessage) fields(c *coder) {
	integer(c, &m.id)
	c.bool(&m.failed)
	c.string(&m.failure)
	list(c, &m.Objects, func(o *Object) {
		integer(c, &o.Handle)
		c.object(&o.Value)
		list(c, &o.Unread, c.string)
		integer(c, &o.Slot)
		list(c, &o.Writable, c.string)
		c.bool(&o.Replace)
	})
	c.value(&m.Value)
	integer(c, &m.Slot)
	c.string(&m.Source)
	c.outline(&m.Outline)

	var slots []int
	for slot := range m.Resolved {
		slots = append(slots, slot)
	}
	if c.reading {
		m.Resolved = map[int]any{}
	}
	list(c, &slots, func(slot *int) {
		integer(c, slot)
		answer := m.Resolved[*slot]
		if c.value(&answer); c.reading {
			m.Resolved[*slot] = answer
		}
	})
}

// A logMessage is sent at once, so that it survives whatever ends the child.
type logMessage struct{ line string }

func (*logMessage) tag() byte { return tagLog }

func (m *logMessage) fields(c *coder) { c.string(&m.line) }

type endMessage struct {
	Result
	failure failure // no message: the program succeeded
	spent   bool    // the child is not fit for another job
}

func (*endMessage) tag() byte { return tagEnd }

func (m *endMessage) fields(c *coder) {
	c.value(&m.Value)
	c.bool(&m.HasValue)
	list(c, &m.Edits, c.edit)
	list(c, &m.ChangedCopies, c.string)
	c.string(&m.failure.message)
	integer(c, &m.failure.line)
	c.string(&m.failure.recipe)
	integer(c, &m.failure.request)
	c.bool(&m.spent)
}
