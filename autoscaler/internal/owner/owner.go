// Package owner does for pods outside a cluster what the reconciler does in one:
// it tracks a revision, and keeps its first and its last pod for as long as Knative would.
package owner

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
)

// Owner is not safe for concurrent use. Spec and Retention may change between calls.
type Owner struct {
	Scaler *multiscaler.Multiscaler
	Key    collector.Key
	Spec   decider.Spec
	// Retention is how long the last pod stays after the load has stopped wanting it.
	Retention time.Duration
	// Established says that the revision ran before it was first tracked.
	Established bool

	initialized bool
	// awake is when the count last left zero, and idle since when the load has wanted none.
	awake, idle time.Time
}

// Plan is the count to put in force.
type Plan struct {
	Count  int32
	Status multiscaler.Status
	// kept is set when the count is not the decision's.
	kept string
}

// Reason explains the count in one line.
func (p *Plan) Reason() string {
	if p.kept != "" {
		return p.kept
	}
	return p.Status.Reason()
}

// Plan takes the pods that are asked for and ready. Call it again after each change of either.
func (o *Owner) Plan(asked, ready int32, now time.Time) Plan {
	spec := o.Spec
	if o.initialized = o.initialized || o.Established || ready >= spec.InitialScale; o.initialized {
		spec.InitialScale = 0
	}
	status := o.Scaler.Track(o.Key, multiscaler.Target{Spec: spec, Count: asked, Ready: ready, Established: o.Established}, now)
	if asked == 0 || o.awake.IsZero() {
		o.awake = now
	}
	if status.Count > 0 {
		o.idle = time.Time{}
		return Plan{Count: status.Count, Status: status}
	}
	if o.idle.IsZero() {
		o.idle = now
	}
	switch {
	case !o.initialized:
		return Plan{1, status, "initial-scale asks for 1"}
	case asked == 0:
	case now.Sub(o.awake) < spec.StableWindow:
		return Plan{1, status, "the last pod stays for one window"}
	case now.Sub(o.idle) < o.Retention:
		return Plan{1, status, "scale-to-zero-pod-retention-period keeps 1"}
	}
	return Plan{Status: status}
}
