package decider

import "math"

// excessBurstCapacity is the capacity left after the short window's load and the burst to be ready for.
func excessBurstCapacity(in Input) int32 {
	if idleWithin(in, in.Spec.IdleLead) {
		return -1
	}
	if in.Spec.BurstCapacity <= 0 {
		return clampInt32(in.Spec.BurstCapacity)
	}
	load := in.Load.Panic
	if in.Load.Backlog > 0 {
		load = max(load, in.Load.Running+in.Load.Backlog) // The offered load may be low while a backlog fills every slot.
	}
	return clampInt32(math.Floor(float64(in.Ready)*in.Spec.Capacity - in.Spec.BurstCapacity - load))
}
