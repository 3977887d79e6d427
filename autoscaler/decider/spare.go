package decider

import (
	"fmt"
	"math"
	"time"
)

var spareStage = stage{
	name: "spare", alwaysNamed: true,
	apply: func(e *evaluation, count int32) (result int32, until time.Time) {
		if count == 0 && awaitsIdleTimeout(e.Input) {
			until = idleTimeoutEnds(e.Input)
		}
		return addSparePods(e.Input, count), until
	},
	verb: func(d *Decision, _ bool) string {
		return fmt.Sprintf("spare-pods of %d makes it", d.Input.Spec.SparePods)
	},
}

// sparePods is the pods to keep beyond those that the load needs.
func (s Spec) sparePods() int32 {
	if s.Unreachable {
		return 0
	}
	return s.SparePods
}

// addSparePods adds the spare pods to a count of working pods, unless the revision is on its way to zero.
func addSparePods(in Input, working int32) int32 {
	if in.Spec.sparePods() == 0 {
		return working
	}
	if floor, _ := in.Spec.floor(); working == 0 && floor == 0 && !awaitsIdleTimeout(in) {
		return 0
	}
	return int32(min(int64(working)+int64(in.Spec.sparePods()), math.MaxInt32))
}

// working is the part of the count that is there for the load. The stages before the spare pods see only this part.
func (d *Decision) working() int32 { return max(0, d.Count-d.Input.Spec.sparePods()) }
