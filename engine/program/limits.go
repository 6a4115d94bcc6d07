package program

import (
	"cmp"
	"time"
)

// Limits bound a program. A zero field takes its default.
type Limits struct {
	Compute time.Duration // computing without waiting for a call: 20 s
	Total   time.Duration // from start to end: 30 minutes
	Memory  int           // bytes: 512 MiB
}

// MaxSource is the size of the largest program, in bytes.
const MaxSource = 1 << 20

func (l Limits) withDefaults() Limits {
	return Limits{
		Compute: cmp.Or(l.Compute, 20*time.Second),
		Total:   cmp.Or(l.Total, 30*time.Minute),
		Memory:  cmp.Or(l.Memory, 512<<20),
	}
}
