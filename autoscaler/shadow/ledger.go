package shadow

import (
	"math"

	"github.com/swell/swell/autoscaler/explain"
)

// ledger holds one service's sums.
type ledger struct {
	explain.Comparison
	// open is the state since the last step, which has yet to be added to the sums.
	open levels
}

// levels are the pod counts and states of all of a service's revisions together.
type levels struct {
	revisions      int
	knative, swell int64
	unseen, short  bool
}

// enter adds a revision to the open levels, and counts the pods that it has started since the last step.
func (l *ledger) enter(r *revision) {
	l.open.revisions++
	l.open.knative += int64(r.Replicas)
	l.open.swell += int64(r.pods.asked())
	l.open.unseen = l.open.unseen || r.unseen
	l.open.short = l.open.short || r.short()
	if l.Seconds > 0 {
		l.Knative.PodStarts += int64(max(0, r.Replicas-r.charged.knative))
		l.Swell.PodStarts += int64(max(0, r.pods.asked()-r.charged.swell))
	}
	r.charged.knative, r.charged.swell = r.Replicas, r.pods.asked()
}

// close charges the open levels for the time that has passed.
func (l *ledger) close(seconds float64) {
	charge := func(cost *explain.Cost, pods int64) {
		cost.PodSeconds += float64(pods) * seconds
		cost.PeakPods = max(cost.PeakPods, int32(min(pods, math.MaxInt32)))
	}
	l.Seconds += seconds
	charge(&l.Knative, l.open.knative)
	charge(&l.Swell, l.open.swell)
	if l.open.unseen {
		l.UnseenSeconds += seconds
	}
	if l.open.short {
		l.ShortSeconds += seconds
	}
	l.open = levels{}
}
