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
		// Weights are only estimates, so shed the same fraction of them as the measured memory has to fall by.
		closed := shed(pools, int64(float64(estimated)*float64(beyond)/float64(bytes)))
		a.options.Logger.Warnf("Closed %d requests, since the activator needs %d MiB of memory. Raise its memory limit or its replicas", closed, bytes>>20)
	}
	for _, p := range pools {
		if waiting, _ := p.account.load(); waiting > 0 {
			p.negotiation.tick() // They may have been held back for want of memory.
		}
	}
}

// shed ends requests until their weights add up to the given one, each from the revision that is then the heaviest. It returns how many.
func shed(pools []*pool, weight int64) (closed int) {
	left := map[*account]int64{}
	for _, p := range pools {
		if held := p.account.weight.Load(); held > 0 {
			left[&p.account] = held
		}
	}
	for weight > 0 && len(left) > 0 {
		heaviest := slices.MaxFunc(slices.Collect(maps.Keys(left)), func(a, b *account) int { return cmp.Compare(left[a], left[b]) })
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
