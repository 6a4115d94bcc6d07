package value

// A Problem is a mistake found before any write, worded for whoever made it.
type Problem struct {
	Where string `json:"where,omitempty"` // tickets.ticket T-1
	What  string `json:"what"`            // no field « labls »
	Fix   string `json:"fix,omitempty"`   // did you mean labels?
}

// Error returns the problem on one line.
func (p Problem) Error() string {
	line := p.What
	if p.Where != "" {
		line = p.Where + ": " + line
	}
	if p.Fix != "" {
		line += " → " + p.Fix
	}
	return line
}
