package decider

import (
	"sort"
	"time"
)

type extreme[T int32 | float64] struct {
	at    time.Time
	value T
}

// extremes are the values that no later one has matched: the oldest and most extreme first.
type extremes[T int32 | float64] []extreme[T]

func (x *extremes[T]) record(now time.Time, value T, kept time.Duration, matched func(old T) bool) {
	for len(*x) > 0 && matched((*x)[len(*x)-1].value) {
		*x = (*x)[:len(*x)-1]
	}
	*x = append(x.since(now.Add(-kept)), extreme[T]{now, value})
}

// since returns the values recorded after the given instant, so a window of no length holds nothing.
func (x extremes[T]) since(from time.Time) extremes[T] {
	return x[sort.Search(len(x), func(i int) bool { return x[i].at.After(from) }):]
}

// lastThat returns when the last value was recorded of which holds is true. It must be true of the first.
func (x extremes[T]) lastThat(holds func(T) bool) time.Time {
	return x[sort.Search(len(x), func(i int) bool { return !holds(x[i].value) })-1].at
}
