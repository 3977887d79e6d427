package activator

import (
	"cmp"
	"maps"
	"slices"
)

var errShed = proxyError{"the activator ran out of memory", "closed to keep the activator within its memory limit"}

// NoteMemory takes a measurement of the bytes that the whole process needs. From the first call on, Options.Memory bounds that figure.
//
// Requests can grow after they were let in, as when their clients stop reading. If the measurement
// is far beyond even the reserve, the newest requests of the heaviest revisions are closed.
func (a *Activator) NoteMemory(bytes int64) {
	memory, pools := &a.budget.memory, a.allPools()
	estimated := memory.estimated.Load()
	memory.correction.Store(bytes - estimated)
	if beyond := memory.excess() - memory.reserve; beyond > memory.reserve/2 {
		// The requests' weights are estimates, so they give up the same share as the measurement must.
		closed := shed(pools, int64(float64(estimated)*float64(beyond)/float64(bytes)))
		a.options.Logger.Warnf("Closed %d requests, since the activator needs %d MiB of memory. Raise its memory limit or its replicas", closed, bytes>>20)
	}
	for _, p := range pools {
		if waiting, _ := p.load(); waiting > 0 {
			p.think() // They may have been held back for want of memory.
		}
	}
}

// shed ends requests of the given weight, each from the revision that is then the heaviest, and returns how many.
func shed(pools []*pool, weight int64) (closed int) {
	left := map[*pool]int64{}
	for _, p := range pools {
		if held := p.weight.Load(); held > 0 {
			left[p] = held
		}
	}
	for weight > 0 && len(left) > 0 {
		heaviest := slices.MaxFunc(slices.Collect(maps.Keys(left)), func(a, b *pool) int { return cmp.Compare(left[a], left[b]) })
		freed := heaviest.endNewest()
		if freed == 0 {
			delete(left, heaviest)
			continue
		}
		left[heaviest] -= freed
		weight -= freed
		closed++
	}
	return closed
}

// endNewest ends the latest request, and returns its weight or 0 if there is none.
func (p *pool) endNewest() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.arrivals.Len() == 0 {
		return 0
	}
	e := waiter(p.arrivals.Back())
	p.arrivals.Remove(e.arrival)
	if e.place != nil {
		p.refuse(e, errFull)
	} else {
		e.abort(errShed)
	}
	return e.weight
}
