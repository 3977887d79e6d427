package simulator

import (
	"cmp"
	"slices"
	"time"
)

// late is the wait after which a request counts as late.
const late = time.Second

// waited is how long requests waited for a slot. Those that did not wait are in no group.
type waited struct {
	// arrived includes the refused.
	arrived, refused float64
	groups           []group
}

type group struct {
	time     time.Duration
	requests float64
}

func (w *waited) summary() (lateShare float64, p99 time.Duration) {
	slices.SortStableFunc(w.groups, func(a, b group) int { return cmp.Compare(b.time, a.time) })
	var longer float64
	for _, g := range w.groups {
		if longer <= w.arrived/100 && longer+g.requests > w.arrived/100 {
			p99 = g.time
		}
		if longer += g.requests; g.time > late {
			lateShare = min(1, longer/w.arrived)
		}
	}
	return lateShare, p99
}
