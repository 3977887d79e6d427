package decider

// AtRest reports whether the last beat found no load and the least count, and no history is left that could move it.
// For as long as only the time changes in the input, the last of any number of beats then does all that they would.
func (d *Decider) AtRest() bool {
	last, in := &d.last, &d.last.Input
	if last.Panicking || last.rush.count > 0 || last.counts[StageMemory] > 0 {
		return false
	}
	if in.Spec.Schedule != nil && !in.Spec.Unreachable || in.Spec.IdleTimeout > 0 && in.Now.Before(idleTimeoutEnds(*in).Add(in.Spec.StableWindow)) && last.Count > 0 {
		return false // The clock alone moves these.
	}
	asked := last.counts[StagePanic]
	if highs := d.envelope.highs.since(in.Now.Add(-in.Spec.DownDelay)); len(highs) > 0 && highs[0].count > asked {
		return false
	}
	return last.Count == in.Spec.Bound(0) && asked <= last.Count && last.Count <= in.Replicas && d.budget.full()
}

func (b *Budget) full() bool { return b.rate == 0 || b.debt == 0 && b.tokens == b.size() }
