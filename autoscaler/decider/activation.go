package decider

// activate lifts the count to the activation scale while there is any load.
func activate(spec Spec, want, count int32) int32 {
	if want == 0 {
		return count
	}
	return max(count, spec.ActivationScale)
}
