package decider

import "math"

// Decider holds the history of one revision's decisions. It is not safe for concurrent use.
type Decider struct {
	last   Decision
	panic  panicState
	recent recommendations
}

// New returns a decider for a revision that now has the given count.
func New(in Input, count int32) *Decider {
	d := &Decider{panic: initialPanic(in)}
	d.recent.record(in, count)
	d.Adopt(count)
	return d
}

// Adopt takes a count that someone else set as the current one, and keeps the history.
func (d *Decider) Adopt(count int32) {
	d.last = Decision{Count: count, adopted: true}
	for stage := range d.last.counts {
		d.last.counts[stage] = count
	}
}

// Beat decides in both directions. Call it once every Beat.
func (d *Decider) Beat(in Input) Decision {
	return d.commit(in, d.evaluate(in))
}

// React decides between beats, after a report or a change of spec or pods. The count
// may grow, and follows the bounds at once; any other shrinking waits for the beat.
func (d *Decider) React(in Input) Decision {
	// Knative looks between beats only to leave zero.
	if in.Spec.Policy != Classic || d.last.Count == 0 {
		if next := d.evaluate(in); next.decision.Count > d.last.Count {
			return d.commit(in, next)
		}
	}
	if count := bound(in.Spec, d.last.Count); count != d.last.Count {
		d.last.Count, d.last.counts[StageBounds], d.last.Input.Spec = count, count, in.Spec
	}
	d.last.ExcessBurstCapacity = excessBurstCapacity(in)
	return d.last
}

// outcome is a decision and the history that goes with it, if it is taken.
type outcome struct {
	decision       Decision
	panic          panicState
	recommendation int32
}

func (d *Decider) evaluate(in Input) outcome {
	current := d.last.Count
	next := outcome{panic: d.panic.next(in)}
	decision := Decision{Panicking: next.panic.active(), Input: in}
	counts := &decision.counts

	load := demand(in.Load, decision.Panicking)
	counts[StageWindows] = wanted(in, load)
	counts[StageTolerance] = counts[StageWindows]
	if !surging(in) && !d.last.slowedToward(counts[StageWindows]) {
		counts[StageTolerance] = tolerate(in, load, current, counts[StageWindows])
	}
	counts[StageRatio] = limitRatio(in, current, counts[StageTolerance])
	counts[StageActivation] = activate(in.Spec, counts[StageTolerance], counts[StageRatio])
	counts[StagePanic] = next.panic.hold(in.Spec, current, counts[StageActivation])
	next.recommendation = recommend(in.Spec, &decision)
	counts[StageStabilize] = d.recent.stabilize(in, current, counts[StagePanic])
	counts[StageHold] = holdIfMissing(in.Load, current, counts[StageStabilize])
	counts[StageBounds] = bound(in.Spec, counts[StageHold])
	decision.Count = counts[StageBounds]
	decision.ExcessBurstCapacity = excessBurstCapacity(in)

	next.decision = decision
	return next
}

func (d *Decider) commit(in Input, next outcome) Decision {
	d.last, d.panic = next.decision, next.panic
	d.recent.record(in, next.recommendation)
	return d.last
}

// whole converts a whole number of any size to an int32, saturating.
func whole(n float64) int32 {
	return int32(min(max(n, math.MinInt32), math.MaxInt32))
}
