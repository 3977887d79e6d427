package decider

// lapse lets growth that was put off go on only as far as the short window, or a rush or the memory, still asks for it.
// Otherwise a spike long gone would add pods.
func lapse(in Input, current, asked, count int32) int32 {
	short := max(wanted(in, in.Load.Panic), asked)
	return min(count, max(current, activate(in.Spec, short, addSpares(in, short))))
}

// putOff reports whether a delay, a policy or the pace has kept the count below what was asked for.
func (d *Decision) putOff() bool {
	return d.counts[StagePolicies] < max(d.counts[StagePanic], d.counts[StageStabilize]) || d.paced()
}
