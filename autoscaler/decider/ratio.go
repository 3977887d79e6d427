package decider

import "math"

// limitRatio keeps the count within a factor of the ready pods. Zero ready pods count as one.
func limitRatio(in Input, current, want int32) int32 {
	ready := float64(max(in.Ready, 1))
	most := whole(math.Ceil(ready * in.Spec.MaxUpRate))
	least := whole(math.Floor(ready / in.Spec.MaxDownRate))
	if in.Spec.Unreachable {
		least = 0
	}
	if in.Spec.Policy != Classic {
		// A limit slows a move. It does not start one the other way, when pods are slow to come or go.
		most, least = max(most, current), min(least, current)
	}
	return min(max(want, least), most)
}
