package decider

import "math"

// demand is the load to scale for: the stable window's, or in a panic the higher of the two.
func demand(load Load, panicking bool) float64 {
	if panicking {
		return max(load.Stable, load.Panic)
	}
	return load.Stable
}

// wanted is the count that a load calls for. A request that is present always
// calls for a pod, although it may be too young to show in an average.
func wanted(in Input, load float64) int32 {
	count := podsFor(in.Spec, load)
	if in.Load.Running+in.Load.Waiting > 0 {
		count = max(count, 1)
	}
	return count
}

// firstPod is 1 while there is any load that may have a pod. No limit on growth may cut the count below it.
func (d *Decision) firstPod() int32 {
	switch {
	case d.Paused():
		return min(pausedCount(d.Input), 1)
	case idleWithin(d.Input, 0):
		return 0
	}
	return min(d.counts[StageWindows], 1)
}

func podsFor(spec Spec, load float64) int32 {
	return whole(math.Ceil(load / spec.Target))
}
