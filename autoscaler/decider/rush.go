package decider

import (
	"math"
	"time"
)

const (
	// patience is how long a backlog may take the ready pods, once new ones would be there, before it gets any.
	patience = 2 * time.Second
	// drainShare is the part of a pod's start within which new pods should serve a backlog.
	drainShare = 0.25
)

// rush is growth that cannot wait for an average. A panic does not keep its pods:
// they go soon after their cause, unless the windows ask for them by then.
type rush struct {
	count     int32
	at, until time.Time
	// surge is the load that asked for it, or else backlog the requests.
	surge, backlog float64
}

// next replaces a rush by one that is no smaller, or by any once its time is up.
func (r rush) next(in Input) rush {
	now, kept := rush{at: in.Now}, in.Spec.PanicWindow
	if pods := podsFor(in.Spec, in.Load.Surge); overThreshold(in, pods) {
		now.count, now.surge = pods, in.Load.Surge
	}
	if left := outlasting(in); left > 0 {
		if pods := podsFor(in.Spec, loadToDrain(in, left)); pods > now.count {
			now, kept = rush{count: pods, at: in.Now, backlog: left}, kept+in.Startup/2
		}
	}
	if now.count < r.count && in.Now.Before(r.until) && !in.Spec.Unreachable {
		return r
	}
	now.until = in.Now.Add(min(kept, in.Spec.StableWindow))
	return now
}

// outlasting is the part of the backlog that the ready pods will not have served by the time a new one is ready.
func outlasting(in Input) float64 {
	load, service := in.Load, in.Load.Service.Seconds()
	if service == 0 {
		return load.Backlog
	}
	left := load.Backlog - max(0, load.Running-load.Offered)*in.Startup.Seconds()/service
	if left*service <= load.Running*patience.Seconds() {
		return 0
	}
	return left
}

// loadToDrain serves the arrivals and the requests that are left. It is never more than a slot for each request.
func loadToDrain(in Input, left float64) float64 {
	all := in.Load.Running + left
	if in.Load.Service == 0 {
		return all
	}
	within := drainShare * max(in.Startup, Beat).Seconds()
	// Rounding the arrivals up leaves room, so a part of a pod is not worth its start.
	pods := math.Floor(left * in.Load.Service.Seconds() / within / in.Spec.Target)
	return min(all, max(in.Load.Offered, in.Load.Panic)+pods*in.Spec.Target)
}

// past reports whether the cause is gone. The rush then keeps pods, and adds none.
func (r rush) past(in Input) bool { return r.at.Before(in.Now) }

func (r rush) ask(in Input, current int32) int32 {
	if r.past(in) {
		return min(r.count, current)
	}
	return r.count
}
