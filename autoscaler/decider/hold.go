package decider

// holdIfMissing lets the count grow, but not fall, while some of the load is unknown.
func holdIfMissing(load Load, current, count int32) int32 {
	if load.Missing != "" {
		return max(count, current)
	}
	return count
}
