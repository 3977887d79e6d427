package multiscaler

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

// revision is the state of one revision. It has no goroutine and no timer.
type revision struct {
	key     collector.Key
	state   state
	target  Target
	load    load
	decider *decider.Decider
	status  Status
	gaps    gaps
	startup startupTime
	// memory is nil unless the policy is adaptive.
	memory *memory
	// watched is the time up to which idleness has entered the windows.
	watched time.Time
	// granted is the count up to which the cluster's budget has paid, and turn the revision's place in its queue.
	granted int32
	turn    uint64
	// tookOver is when this replica last became its writer.
	tookOver time.Time
}

func newRevision(key collector.Key, target Target, now time.Time) *revision {
	r := &revision{key: key, target: target, load: load{since: now, lastRequest: target.lastRequest(now)}, watched: now}
	r.decider = decider.New(r.input(now), target.wanted())
	if target.Past != nil {
		r.decider.Recall(*target.Past)
	}
	if target.Established {
		r.gaps.doubt(now, "the autoscaler has just started")
	} else {
		r.startup.observe(Target{}, target, now)
	}
	return r
}

// wanted is the count that the last writer had decided on.
func (t Target) wanted() int32 {
	if t.Asleep {
		return 0
	}
	return t.Count
}

func (r *revision) input(now time.Time) decider.Input {
	return decider.Input{Spec: r.target.Spec.At(now), Replicas: r.target.Count, Ready: r.target.Ready, Granted: r.granted, Startup: r.startup.duration(now), Now: now}
}

func (r *revision) retarget(target Target, now time.Time) {
	r.watch(now)
	if r.target.Follower && !target.Follower {
		// The last writer may have been Knative's, which shares nothing of what it heard.
		r.decider.Adopt(target.wanted())
		r.granted, r.tookOver = 0, now // Grants of an earlier term would all be used at once.
		if target.Established {
			r.gaps.doubt(now, "this autoscaler has just taken over")
		}
	} else if now.Sub(r.tookOver) < decider.Beat && target.Count < r.target.Count && r.status.Count == r.target.Count {
		r.decider.Adopt(target.wanted()) // The last writer's last fall has only now come into view.
	}
	if target.Spec.Metric != r.target.Spec.Metric {
		r.load, r.memory = load{since: now, lastRequest: r.load.lastRequest}, nil
		r.gaps.doubt(now, "the metric has just changed")
	}
	if target.Spec.Policy != decider.Adaptive {
		r.memory = nil
	} else if r.memory == nil {
		r.memory = &memory{}
	}
	if r.target.Spec.InitialScale > 0 {
		r.load.lastRequest = now
	}
	r.startup.observe(r.target, target, now)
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

// heard follows the decision on each report.
func (r *revision) heard(now time.Time) {
	if r.memory != nil {
		in := r.input(now)
		in.Load = r.status.Load
		r.memory.note(in, r.load.arrivals)
	}
	r.load.arrivals = 0
}

// age comes before each beat.
func (r *revision) age(now time.Time) {
	r.load.prune(r.target.Spec, now)
	if r.memory != nil {
		r.memory.review(r.target.Spec, r.startup.duration(now), r.load.service.seconds(), now)
	}
}

// decide runs the decider and reports whether the owner of the pods has anything to do.
func (r *revision) decide(step func(decider.Input) decider.Decision, from absence, now time.Time) bool {
	r.watch(now)
	in := r.input(now)
	in.Load = r.load.at(in.Spec, now)
	missing, outage := r.missing(from, now)
	in.Load.Missing, in.Load.Recovered = missing, r.gaps.recovered(missing, now)
	if r.memory != nil {
		in.Load.Recall = r.memory.recall
	}

	oldCount, oldCapacity, oldMissing, oldIdle := r.status.Count, r.status.ExcessBurstCapacity, r.status.Load.Missing, r.status.IdleSince
	// missing names only one fault, so failing scrapes are looked up by themselves.
	wasBlind, blind := r.status.Blind, r.scraperOutage(now) == unscraped
	r.status = Status{Decision: step(in), Load: in.Load, Outage: outage, Blind: blind, Scraped: r.load.scraped}
	if missing != "" && missing == r.gaps.reason && r.status.Settled() == decider.StageHold {
		r.status.Until = r.gaps.doubted.Add(in.Spec.StableWindow)
	}
	r.followIdleness(in)
	r.granted = min(r.granted, r.status.Count)
	hasPods := r.status.Count > 0 || r.target.Ready > 0
	return r.status.Count != oldCount || !r.status.IdleSince.Equal(oldIdle) ||
		(r.status.ExcessBurstCapacity < 0) != (oldCapacity < 0) ||
		hasPods && (missing != oldMissing || blind != wasBlind)
}
