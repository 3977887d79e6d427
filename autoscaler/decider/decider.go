package decider

import (
	"math"
	"time"
)

// Decider holds the history of one revision's decisions. It is not safe for concurrent use.
type Decider struct {
	last     Decision
	panic    panicState
	envelope envelope
	fall     fall

	// replicas is the count in force when it was last seen. The budget has been charged for it.
	replicas int32
	changes  changes
	budget   Budget
	// unseen is the latest time at which the count may have changed without a record.
	unseen time.Time
}

// New returns a decider that takes count as its last decision.
func New(in Input, count int32) *Decider {
	d := &Decider{panic: initialPanic(in), replicas: in.Replicas}
	d.envelope.recordLow(in, count)
	d.envelope.recordHigh(in, count)
	d.budget.Advance(in.Now, in.Spec.Pace)
	if in.Spec.InitialScale > 0 {
		d.budget.Charge(in.Replicas) // Knative's controller has just started them.
	}
	d.last.Input.Spec.SparePods = in.Spec.spares()
	d.Adopt(count)
	return d
}

// Adopt takes a count that someone else set as the current one, and keeps the history.
func (d *Decider) Adopt(count int32) {
	d.last = Decision{Count: count, adopted: true, Input: Input{Spec: Spec{SparePods: d.last.Input.Spec.spares()}}}
	for stage := range d.last.counts {
		d.last.counts[stage] = count
	}
}

// Beat decides in both directions. Call it once every Beat.
func (d *Decider) Beat(in Input) Decision {
	d.observe(in)
	d.commit(d.evaluate(in, growOrFall))
	return d.last
}

// React decides between beats, after a report or a change of spec or pods. The count
// may grow, and follows the bounds at once; any other shrinking waits for the beat.
func (d *Decider) React(in Input) Decision {
	d.observe(in)
	free := grow
	// Knative looks between beats only to leave zero.
	if in.Spec.Policy == Classic && d.last.Count > 0 && !d.last.putOff() {
		free = stay
	}
	next, panicking := d.evaluate(in, free)
	switch {
	case free == grow && (next.Count > d.last.Count || next.putOff() || d.last.putOff()):
		d.commit(next, panicking)
	case next.Count != d.last.Count || next.paced() || next.Paused() != d.last.Paused():
		d.last = next
	default:
		d.last.ExcessBurstCapacity = next.ExcessBurstCapacity
		d.envelope.recordLow(in, next.low())
	}
	return d.last
}

// observe brings the limits' history up to now.
func (d *Decider) observe(in Input) {
	d.budget.Advance(in.Now, in.Spec.Pace)
	if in.Replicas != d.replicas {
		d.changes.record(in.Now, d.replicas)
		d.budget.Charge(max(0, in.Replicas-d.replicas))
		d.replicas = in.Replicas
	}
}

// evaluate runs the stages and changes no history.
func (d *Decider) evaluate(in Input, free freedom) (Decision, panicState) {
	current, working, panicking := d.last.Count, d.last.working(), d.panic.next(in)
	next := Decision{Panicking: panicking.active(), Input: in}
	counts := &next.counts
	var until [Stages]time.Time

	load := demand(in.Load, next.Panicking)
	counts[StageWindows] = wanted(in, load)
	counts[StageTolerance] = counts[StageWindows]
	if !surging(in) && !d.last.slowedToward(addSpares(in, counts[StageWindows])) {
		counts[StageTolerance] = tolerate(in, load, working, counts[StageWindows])
	}
	counts[StageRebound] = d.fall.rebound(in, working, counts[StageTolerance])
	next.rush = d.last.rush.next(in)
	rushed, recalled := next.rush.ask(in, working), remembered(in, working)
	counts[StageRush], until[StageRush] = max(counts[StageRebound], rushed), next.rush.until
	counts[StageMemory], until[StageMemory] = max(counts[StageRush], recalled), in.Load.Recall.Until
	counts[StageSpare] = addSpares(in, counts[StageMemory])
	if counts[StageMemory] == 0 && awaitsIdleTimeout(in) {
		until[StageSpare] = idleTimeoutEnds(in)
	}
	counts[StageRatio] = limitRatio(in, current, counts[StageSpare])
	counts[StageActivation] = activate(in.Spec, counts[StageMemory], counts[StageRatio])
	windows := activate(in.Spec, counts[StageTolerance], limitRatio(in, current, addSpares(in, counts[StageTolerance])))
	counts[StagePanic], until[StagePanic] = panicking.hold(in.Spec, current, windows, counts[StageActivation]), panicking.ends(in.Spec)

	// With the first pod taken as given, no limit on growth can delay it.
	current = max(current, next.firstPod())
	counts[StageStabilize], until[StageStabilize] = d.envelope.stabilize(in, current, counts[StagePanic])
	counts[StageLapse] = counts[StageStabilize]
	if d.last.putOff() {
		counts[StageLapse] = lapse(in, current, max(rushed, recalled), counts[StageStabilize])
	}
	counts[StagePolicies], until[StagePolicies] = d.limit(in, current, counts[StageLapse])
	counts[StageIdle], until[StageIdle] = idle(in, counts[StagePolicies])
	counts[StageHold] = hold(in.Load, free, current, counts[StageIdle])
	counts[StageBounds] = in.Spec.Bound(counts[StageHold])
	if in.Spec.Schedule != nil && next.changed(StageBounds) {
		until[StageBounds] = in.Spec.Schedule.Next(in.Now)
	}
	if counts[StagePause] = counts[StageBounds]; next.Paused() {
		counts[StagePause] = pausedCount(in)
	}
	counts[StagePace], until[StagePace] = pace(in, &d.budget, current, counts[StagePause])
	counts[StagePace] = max(counts[StagePace], next.firstPod())
	counts[StagePending] = limitPending(in, counts[StagePace])
	counts[StageBudget] = max(limitToGrant(in, counts[StagePending]), next.firstPod())

	next.Count = counts[StageBudget]
	next.Until = until[next.Settled()]
	next.ExcessBurstCapacity = excessBurstCapacity(in)
	next.slowed = unfinished(&d.last, &next)
	return next, panicking
}

func (d *Decider) commit(next Decision, panicking panicState) {
	d.fall = d.fall.next(next.Input, d.last.working(), next.working())
	d.last, d.panic = next, panicking
	if next.Expired() {
		d.panic, d.envelope.highs = panicState{}, nil
		return
	}
	d.envelope.recordLow(next.Input, next.low())
	d.envelope.recordHigh(next.Input, next.high())
}

// whole converts a whole number of any size to an int32, saturating.
func whole(n float64) int32 {
	return int32(min(max(n, math.MinInt32), math.MaxInt32))
}
