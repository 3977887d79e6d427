package decider

import "math"

// spares is the pods to keep beyond those that the load needs.
func (s Spec) spares() int32 {
	if s.Unreachable {
		return 0
	}
	return s.SparePods
}

// addSpares adds them to a count of working pods, unless the revision is on its way to zero.
func addSpares(in Input, working int32) int32 {
	if in.Spec.spares() == 0 {
		return working
	}
	if floor, _ := in.Spec.floor(); working == 0 && floor == 0 && !awaitsIdleTimeout(in) {
		return 0
	}
	return int32(min(int64(working)+int64(in.Spec.spares()), math.MaxInt32))
}

// working is the part of the count that is there for the load. The stages up to the spare pods see only that.
func (d *Decision) working() int32 { return max(0, d.Count-d.Input.Spec.spares()) }
