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
	LastPod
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
	if o.Observe(spec.At(now), ready).InitialScale == 0 {
		spec.InitialScale = 0
	}
	plan := Plan{Status: o.Scaler.Track(o.Key, multiscaler.Target{Spec: spec, Count: asked, Ready: ready, Established: o.Established}, now)}
	plan.Count, plan.kept = o.Keep(spec, o.Retention, plan.Status.Count, asked, now)
	return plan
}
