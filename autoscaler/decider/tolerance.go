package decider

// slack keeps the edges of the band inside it, whatever floating point makes of 1.1.
const slack = 1e-9

// tolerate keeps the current count while the load is close to what that count is meant for.
// It never stands between zero and one, or between a waiting request and a new pod.
func tolerate(in Input, load float64, current, want int32) int32 {
	if current == 0 || want == 0 {
		return want
	}
	ratio := load / (in.Spec.Target * float64(current))
	up, down := in.Spec.UpTolerance, in.Spec.DownTolerance
	switch {
	case want > current && in.Load.Waiting == 0 && up > 0 && ratio <= 1+up+slack:
		return current
	case want < current && down > 0 && ratio >= 1-down-slack:
		return current
	}
	return want
}

// slowedToward reports whether a limit stopped this decision short on the way to want.
// Tolerance must let the rest of such a move through, or the count would stick at the band's edge.
func (d *Decision) slowedToward(want int32) bool {
	aim, reached := d.counts[StageTolerance], d.counts[StageRatio]
	return aim > reached && want > d.Count || aim < reached && want < d.Count
}
