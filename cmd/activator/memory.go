package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// These are fractions of the container's memory limit.
const (
	// ceilingShare is where the activator starts to refuse requests. Its reserve for short ones ends at 80%.
	ceilingShare = 0.7
	// garbageShare may always fill with garbage, which saves CPU. It is under half of the target of the
	// activator's HorizontalPodAutoscaler, so that garbage alone neither adds a replica nor keeps one.
	garbageShare = 0.2
	// Above highShare, a measurement is repeated after staleAfter, even if Go would not collect garbage by then.
	highShare = 0.5
	// kernelStep is the growth of the kernel's memory that calls for a new measurement.
	kernelStep = 0.02
)

const (
	memoryPoll = 100 * time.Millisecond
	// staleAfter is how long a high measurement is trusted. Only a garbage collection shows that memory has been freed.
	staleAfter = 5 * time.Second
)

// memoryGauge measures what the container needs: all of its memory but the garbage and the file cache.
type memoryGauge struct {
	limit int64
	group *cgroup

	// These are from the last measurement.
	at                        time.Time
	collections, kernel, need int64
}

// run measures after each garbage collection until ctx ends. Unless GOMEMLIMIT is set, it also tells Go when to collect next.
func (g *memoryGauge) run(ctx context.Context, note func(bytes int64)) {
	setLimit := os.Getenv("GOMEMLIMIT") == ""
	wait.Until(func() {
		kernel := g.group.kernelMemory()
		if kernel-g.kernel > g.share(kernelStep) || g.need > g.share(highShare) && time.Since(g.at) > staleAfter {
			runtime.GC()
		}
		collections, process := readRuntime()
		if collections == g.collections {
			return
		}
		g.at, g.collections, g.kernel, g.need = time.Now(), collections, kernel, process+kernel
		if setLimit {
			debug.SetMemoryLimit(process + g.roomForGarbage(g.need))
		}
		note(g.need)
	}, memoryPoll, ctx.Done())
}

func (g *memoryGauge) share(share float64) int64 { return int64(share * float64(g.limit)) }

// roomForGarbage returns the bytes of garbage that may build up before the next collection. That is at most half of
// the free memory, so that collections, and with them measurements, come more often near the limit.
func (g *memoryGauge) roomForGarbage(need int64) int64 {
	wanted := max(need/2, g.share(garbageShare)-need)
	return max(min(wanted, (g.limit-need)/2), g.share(kernelStep))
}

// readRuntime returns how many collections have ended, and the bytes that Go needed at the last one.
func readRuntime() (collections, bytes int64) {
	samples := []metrics.Sample{
		{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	live, total, objects, free, released := value(1), value(2), value(3), value(4), value(5)
	return value(0), total - free - released - (objects - live)
}
