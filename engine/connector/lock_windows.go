package connector

// shareAtOnce has no quick way on Windows, where a file held open cannot be removed.
func (c *Conn) shareAtOnce() (unlock func()) { return nil }
