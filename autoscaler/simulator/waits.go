package simulator

import (
	"cmp"
	"slices"
	"time"
)

// late is the wait after which a request counts as late.
const late = time.Second

// waits reads a level as requests: each rise is that many arrivals, which wait in line while the
// ready pods have no slot for them. Whoever has waited longest leaves the line first, served or not.
type waits struct {
	level, waiting float64
	arrived        float64
	// The time is when they joined the line, and in ended how long they waited.
	line, ended []group
}

type group struct {
	time     time.Duration
	requests float64
}

func (w *waits) set(now time.Duration, level, waiting float64) {
	// A request that loses its pod arrives again.
	w.arrived += max(0, level-w.level, waiting-w.waiting)
	if waiting > w.waiting {
		w.line = append(w.line, group{now, waiting - w.waiting})
	}
	for leaving := w.waiting - waiting; len(w.line) > 0 && (leaving > 0 || waiting == 0); {
		first := &w.line[0]
		left := first.requests
		if waiting > 0 {
			left = min(left, leaving)
		}
		w.ended = append(w.ended, group{now - first.time, left})
		if leaving, first.requests = leaving-left, first.requests-left; first.requests == 0 {
			w.line = w.line[1:]
		}
	}
	w.level, w.waiting = level, waiting
}

// finish ends all waits at now.
func (w *waits) finish(now time.Duration) (lateShare float64, p99 time.Duration) {
	w.set(now, 0, 0)
	slices.SortFunc(w.ended, func(a, b group) int { return cmp.Compare(b.time, a.time) })
	var longer float64
	for _, g := range w.ended {
		if longer <= w.arrived/100 && longer+g.requests > w.arrived/100 {
			p99 = g.time
		}
		if longer += g.requests; g.time > late {
			lateShare = min(1, longer/w.arrived)
		}
	}
	return lateShare, p99
}
