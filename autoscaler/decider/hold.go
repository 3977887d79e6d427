package decider

// freedom is the ways in which the load may move the count at one instant.
type freedom int

const (
	stay freedom = iota
	grow
	growOrFall
)

// hold stops a fall while some of the load is unknown, and any move that has to wait for the beat.
func hold(load Load, free freedom, current, count int32) int32 {
	switch {
	case free == stay:
		return current
	case free == grow || load.Missing != "":
		return max(count, current)
	}
	return count
}
