package decider

import (
	"sync"
	"time"
)

// evaluation is a decision while it passes through the stages. It reads the decider's history and changes none of it.
type evaluation struct {
	Decision
	history *Decider
	free    freedom
	// stage is the one that is running.
	stage Stage
	// panic becomes the decider's if the decision is committed.
	panic panicState
	// urgent is the most pods that a rule which does not wait for an average has asked for.
	urgent int32
	// deadline is the first time at which the clock alone could change the decision.
	deadline time.Time
}

// evaluations saves an allocation for each decision.
var evaluations = sync.Pool{New: func() any { return new(evaluation) }}

// evaluate runs the stages. The caller must release the result.
func (d *Decider) evaluate(in Input, free freedom) *evaluation {
	e := evaluations.Get().(*evaluation)
	e.Input, e.history, e.free, e.panic = in, d, free, d.panic.next(in)
	e.Panicking = e.panic.active()
	for e.stage = range Stages {
		count, until := stages[e.stage].apply(e, e.Count)
		e.Count, e.counts[e.stage] = count, count
		if e.wakeAt(until); e.changed(e.stage) {
			e.Until = until
		}
	}
	e.ExcessBurstCapacity = excessBurstCapacity(in)
	e.slowed = unfinishedMove(&d.last, &e.Decision)
	return e
}

func (e *evaluation) release() {
	*e = evaluation{}
	evaluations.Put(e)
}

// current is the count from which a limit measures a move. After the panic stage it includes the first pod, so that no limit on growth can delay that pod.
func (e *evaluation) current() int32 {
	if e.stage > StagePanic {
		return max(e.history.last.Count, e.firstPod())
	}
	return e.history.last.Count
}

// wakeAt notes that the clock alone may change the decision at the given time. A time that is zero or past is ignored.
func (e *evaluation) wakeAt(at time.Time) {
	if !at.IsZero() && !at.Before(e.Input.Now) && (e.deadline.IsZero() || at.Before(e.deadline)) {
		e.deadline = at
	}
}
