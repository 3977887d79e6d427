package decider

import (
	"slices"
	"time"
)

type recommendation struct {
	at    time.Time
	count int32
}

// recommendations are those of the down window that no later one has matched: oldest and highest first.
type recommendations []recommendation

// recommend picks what the down window remembers of a decision. Knative remembers
// what the down ratio left, and so waits the delay again before each step.
func recommend(spec Spec, d *Decision) int32 {
	limited := d.counts[StageRatio] > d.counts[StageTolerance]
	if spec.Policy == Classic || d.Panicking || !limited {
		return d.counts[StagePanic]
	}
	return activate(spec, d.counts[StageTolerance], d.counts[StageTolerance])
}

// stabilize keeps the count from falling below the highest recommendation of the down window.
func (r *recommendations) stabilize(in Input, current, count int32) int32 {
	if live := r.within(in); len(live) > 0 && !in.Spec.Unreachable {
		return holdAt(in.Spec, live[0].count, current, count)
	}
	return count
}

func (r *recommendations) record(in Input, count int32) {
	if in.Spec.Unreachable {
		return
	}
	*r = slices.DeleteFunc(*r, func(old recommendation) bool { return old.count <= count || old.expired(in) })
	*r = append(*r, recommendation{in.Now, count})
}

func (r *recommendations) within(in Input) recommendations {
	live := *r
	for len(live) > 0 && live[0].expired(in) {
		live = live[1:]
	}
	return live
}

func (r recommendation) expired(in Input) bool { return in.Now.Sub(r.at) >= in.Spec.DownDelay }
