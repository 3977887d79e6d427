// Package times has the small helpers for instants and durations that the standard library lacks.
package times

import "time"

// Later returns the later of two instants.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Sooner returns the earlier of two deadlines. The zero time stands for no deadline.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Seconds converts a number of seconds to a Duration.
func Seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
