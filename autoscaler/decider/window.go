package decider

import (
	"slices"
	"time"
)

// instant is a time in nanoseconds from the start of a window's first bucket.
type instant = time.Duration

// window is load in buckets of a second. It is averaged over the part that
// is full, and starts again after it has had nothing for its whole length.
type window struct {
	length time.Duration
	// origin is zero while the window is empty. It keeps the monotonic clock, so that a step of the wall clock moves no load.
	origin      time.Time
	first, last instant
	// buckets is a ring of load-seconds. A length that starts in mid-second touches one bucket more.
	// It is nil while all would be zero.
	buckets []float64
}

func (w *window) resize(length time.Duration) {
	if length == w.length {
		return
	}
	old := *w
	w.length, w.buckets = length, nil
	if w.origin.IsZero() {
		return
	}
	w.first = max(w.first, secondBefore(w.last)-min(length, old.length))
	if old.buckets == nil {
		return
	}
	w.allocate()
	for second := floor(w.first); second < w.last; second += time.Second {
		*w.bucket(second) = *old.bucket(second)
	}
}

func (w *window) allocate() {
	if w.buckets == nil {
		w.buckets = make([]float64, w.length/time.Second+1)
	}
}

func (w *window) compact() {
	if !slices.ContainsFunc(w.buckets, func(load float64) bool { return load != 0 }) {
		w.buckets = nil
	}
}

func (w *window) add(span Span) {
	if w.startsAgainAt(span.From) {
		// The origin lies a whole window back, so that a late span from before this one still fits.
		w.origin = span.From.Add(-w.length - time.Duration(span.From.Nanosecond()))
		w.first = span.From.Sub(w.origin)
		w.last = w.first
		clear(w.buckets)
	}
	if span.Load != 0 {
		w.allocate()
	}
	from, to := span.From.Sub(w.origin), span.To.Sub(w.origin)
	oldest := secondBefore(max(to, w.last)) - w.length
	for second := max(oldest, secondBefore(w.last)+time.Second); second < to && w.buckets != nil; second += time.Second {
		*w.bucket(second) = 0
	}
	if from = max(from, oldest, 0); from >= to {
		return
	}
	w.first, w.last = min(w.first, from), max(w.last, to)
	for second := floor(from); second < to && span.Load != 0; second += time.Second {
		*w.bucket(second) += span.Load * overlap(from, to, second, second+time.Second).Seconds()
	}
}

// remove takes load out of the seconds that the window still holds, and leaves none of them below zero.
func (w *window) remove(span Span) {
	if w.origin.IsZero() || w.buckets == nil {
		return
	}
	from, to := max(span.From.Sub(w.origin), w.first, secondBefore(w.last)-w.length), min(span.To.Sub(w.origin), w.last)
	for second := floor(from); second < to; second += time.Second {
		*w.bucket(second) = max(0, *w.bucket(second)-span.Load*overlap(from, to, second, second+time.Second).Seconds())
	}
}

// startsAgainAt reports whether all that the window holds is gone from it one second after t.
func (w *window) startsAgainAt(t time.Time) bool {
	if w.origin.IsZero() {
		return true
	}
	gap := t.Sub(w.origin) - w.last
	return gap > 0 && gap >= w.length-time.Second
}

func (w *window) average(spec Spec, now time.Time, estimates []Span) float64 {
	if w.origin.IsZero() {
		return 0
	}
	at := now.Sub(w.origin)
	end := at
	// Knative leaves the time since its last sample out of a linear average. Otherwise that time was idle.
	if spec.Policy == Classic && len(estimates) == 0 {
		end = min(at, w.last)
	}
	start := max(w.first, at-w.length)
	if start >= end || (start >= w.last || w.buckets == nil) && len(estimates) == 0 {
		return 0
	}

	w.allocate()
	var sum mean
	if spec.Weighted {
		sum = weightedMean(w.length, at-end, spec.Policy != Classic)
	}
	estimated := end
	for _, e := range estimates {
		estimated = min(estimated, e.From.Sub(w.origin))
	}
	oldest := max(start, secondBefore(w.last)-w.length)
	for second := secondBefore(end); second+time.Second > start; second -= time.Second {
		from, to := max(second, w.first), min(second+time.Second, end)
		if to <= estimated {
			estimates = nil // They reach back only a few seconds.
			if to-from == time.Second && second >= oldest && second < w.last {
				// Whole buckets need no arithmetic on times. They go back to the oldest, or to the start of the ring.
				newest := w.index(second)
				earlier := min(newest, int((second-oldest)/time.Second))
				sum.addSeconds(w.buckets[newest-earlier : newest+1])
				second -= instant(earlier) * time.Second
				continue
			}
		}
		sum.add(w.loadSeconds(second, from, to, estimates)/(to-from).Seconds(), (to - max(from, start)).Seconds())
	}
	// A first instant of load says little, so a young window is taken to be idle before it, for up to a second.
	if young := time.Second - (end - start); young > 0 {
		sum.add(0, young.Seconds())
	}
	return sum.value()
}

// loadSeconds is one bucket's content and the estimates for its part from..to.
func (w *window) loadSeconds(second, from, to instant, estimates []Span) float64 {
	var total float64
	if second < w.last && second >= secondBefore(w.last)-w.length {
		total = *w.bucket(second)
	}
	for _, e := range estimates {
		total += e.Load * overlap(from, to, e.From.Sub(w.origin), e.To.Sub(w.origin)).Seconds()
	}
	return total
}

func (w *window) bucket(second instant) *float64 { return &w.buckets[w.index(second)] }

func (w *window) index(second instant) int { return int(second/time.Second) % len(w.buckets) }

func floor(t instant) instant { return t.Truncate(time.Second) }

// secondBefore is the start of the bucket that holds the instant just before t.
func secondBefore(t instant) instant { return floor(t - 1) }

func overlap(from, to, otherFrom, otherTo instant) time.Duration {
	return max(0, min(to, otherTo)-max(from, otherFrom))
}
