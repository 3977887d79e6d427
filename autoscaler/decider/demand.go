package decider

import "math"

// wanted is the count that the windows call for. A request that is present always
// calls for a pod, although it may be too young to show in an average.
func wanted(in Input, panicking bool) int32 {
	count := podsFor(in.Spec, in.Load.Stable)
	if panicking {
		count = max(count, podsFor(in.Spec, in.Load.Panic))
	}
	if in.Load.Running+in.Load.Waiting > 0 {
		count = max(count, 1)
	}
	return count
}

func podsFor(spec Spec, load float64) int32 {
	return whole(math.Ceil(load / spec.Target))
}
