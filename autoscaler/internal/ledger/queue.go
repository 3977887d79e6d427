package ledger

import (
	"math"

	"github.com/swell/swell/autoscaler/multiscaler"
)

const (
	// recentRequests is how many requests the mean run time rests on.
	recentRequests = 500
	// shortestRun, in seconds, stands in for the run time until a request has run.
	shortestRun = 0.001
	// negligible is the part of a request at which a queue has drained. It would otherwise only fade, and keep a pod for ever.
	negligible = 0.05
	// unlimited is the slots of a pod that has no concurrency limit.
	unlimited = 1e9
)

// runs learns how long a request runs, by Little's law, since a scraper sees no request end.
type runs struct{ ran, arrivals, slow float64 }

func (r *runs) add(traffic *multiscaler.Traffic) {
	r.ran, r.arrivals, r.slow = r.ran+traffic.RunningSeconds, r.arrivals+traffic.Arrivals, r.slow+traffic.Timings.Slow
	if keep := recentRequests / r.arrivals; keep < 1 {
		r.ran, r.arrivals, r.slow = r.ran*keep, recentRequests, r.slow*keep
	}
}

func (r *runs) seconds() float64 { return max(r.ran/max(r.arrivals, 1), shortestRun) }

func (r *runs) slowShare() float64 { return min(r.slow/max(r.arrivals, 1), 1) }

func slots(settings *Settings, pods int32) float64 {
	if settings.Slots == 0 {
		return unlimited * float64(pods)
	}
	return float64(settings.Slots) * float64(pods)
}

// queue follows the requests that would be in flight with other pods than the real ones. It treats them as a fluid:
// the same requests arrive, and each running request ends at the rate of one in a run time.
type queue struct {
	// behind is how many more requests would be in flight than really are. It is negative where the other pods do better.
	behind float64
}

// pass lets one second go by, and returns the requests that would have been in flight.
func (q *queue) pass(traffic second, slots, runSeconds float64) float64 {
	before, realQueue := q.behind, traffic.present-traffic.running
	allBusy := before + (traffic.running-slots)/runSeconds
	someFree := (before+realQueue)*math.Exp(-1/runSeconds) - realQueue
	if q.behind = max(allBusy, someFree, -traffic.present); math.Abs(q.behind) < negligible && slots > 0 {
		q.behind = 0
	}
	return max(traffic.present+(before+q.behind)/2, 0)
}

// waitsLonger is the chance that a request waits for over the allowed seconds, if it arrives while the given number are present.
// It does if fewer requests end in that time than are queued ahead of it. That count is Poisson, which a normal curve stands in for.
func waitsLonger(allowed, present, slots, runSeconds float64) float64 {
	queued, ending := present-slots, slots*allowed/runSeconds
	switch {
	case slots == 0:
		return 1
	case queued <= 0:
		return 0
	}
	return math.Erfc((ending-queued)/math.Sqrt(2*ending)) / 2
}
