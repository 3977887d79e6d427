package multiscaler

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// revision is the state of one revision. It has no goroutine and no timer.
type revision struct {
	target  Target
	load    load
	decider *decider.Decider
	status  Status
	gaps    gaps
	// watched is the time up to which idleness has entered the windows.
	watched time.Time
}

func newRevision(target Target, now time.Time) *revision {
	r := &revision{
		target:  target,
		load:    newLoad(now),
		decider: decider.New(decider.Input{Spec: target.Spec, Ready: target.Ready, Now: now}, target.Count),
		watched: now,
	}
	if target.Established {
		r.gaps.doubt(now, "the autoscaler has just started")
	}
	return r
}

func (r *revision) retarget(target Target, now time.Time) {
	r.watch(now)
	if r.target.Follower && !target.Follower {
		// The last writer may have been Knative's, which shares nothing of what it heard.
		r.decider.Adopt(target.Count)
		if target.Established {
			r.gaps.doubt(now, "this autoscaler has just taken over")
		}
	}
	if target.Spec.Metric != r.target.Spec.Metric {
		r.load = newLoad(now)
		r.gaps.doubt(now, "the metric has just changed")
	}
	r.target = target
	r.gaps.expectScrapes(target.Direct && target.Ready > 0, now)
}

// watch records the time that has passed as seen, where Knative would have scraped a zero.
// Elsewhere idle time leaves the windows empty, so that the next burst fills them at once.
func (r *revision) watch(now time.Time) {
	if r.target.Ready > 0 && r.target.Spec.BurstCapacity >= 0 {
		r.load.windows.Add(r.target.Spec, decider.Span{From: r.watched, To: now})
	}
	r.watched = later(r.watched, now)
}

// decide runs the decider and reports whether the owner of the pods has anything to do.
// The caller has watched up to now.
func (r *revision) decide(step func(decider.Input) decider.Decision, from *sources, now time.Time) bool {
	in := decider.Input{Spec: r.target.Spec, Load: r.load.at(r.target.Spec, now), Ready: r.target.Ready, Now: now}
	missing, outage := r.missing(from, now)
	in.Load.Missing = missing

	old := r.status
	r.status = Status{Decision: step(in), Load: in.Load, Outage: outage, Scraped: r.load.scraped}
	hasPods := r.status.Count > 0 || r.target.Ready > 0
	return r.status.Count != old.Count ||
		(r.status.ExcessBurstCapacity < 0) != (old.ExcessBurstCapacity < 0) ||
		hasPods && missing != old.Load.Missing
}
