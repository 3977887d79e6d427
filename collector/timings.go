package collector

import (
	"slices"
	"time"
)

// edges are part of the wire format: other edges need new fields.
var edges = [...]time.Duration{
	5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute,
}

// Edges returns the longest duration that each bucket of a Histogram holds. The last bucket has no edge.
func Edges() []time.Duration { return slices.Clone(edges[:]) }

// Histogram counts durations in fixed buckets.
type Histogram struct {
	// Counts has one count for each of the [Edges], and one for longer durations. A duration is in one bucket only.
	Counts [len(edges) + 1]float64
	// Seconds is the sum of the durations.
	Seconds float64
}

// Count returns the number of durations.
func (h *Histogram) Count() float64 { return h.Over(-1) }

// Over returns how many durations are known to be longer than limit. It is exact if limit is one of the [Edges].
func (h *Histogram) Over(limit time.Duration) (count float64) {
	first := 0
	if limit >= 0 {
		first = bucketOf(limit) + 1
	}
	for _, n := range h.Counts[first:] {
		count += n
	}
	return count
}

func (h *Histogram) observe(d time.Duration) {
	h.Counts[bucketOf(d)]++
	h.Seconds += d.Seconds()
}

func (h *Histogram) add(other *Histogram, sign float64) {
	for i, n := range &other.Counts {
		h.Counts[i] += sign * n
	}
	h.Seconds += sign * other.Seconds
}

func bucketOf(d time.Duration) int {
	for i, edge := range &edges {
		if d <= edge {
			return i
		}
	}
	return len(edges)
}

// Deadline is the time that a request has under its revision's objective. The zero value is no deadline.
type Deadline struct {
	Within time.Duration
	// Latency says that the time runs until the answer. Otherwise it runs until the request gets a slot.
	Latency bool
}

// Timings say how long a revision's requests took. Like Totals they are sums since Report.Since.
// The Timings of a Report are shared with other reports, and must not be changed.
type Timings struct {
	// Waits has each request's time in the queue, from when it first gets a slot or leaves without one.
	Waits Histogram
	// Latencies has the time from arrival to answer of each request that got a slot.
	Latencies Histogram
	// ColdStarts counts the requests that arrived while their revision had no ready pod.
	ColdStarts float64
	// RunSquares is the sum of the squared run times of the completed requests, in square seconds.
	RunSquares float64
	// Judged counts the requests with a Deadline whose outcome is known, and Late those of them that missed it.
	// A request that leaves the queue without a slot is late. One that goes back into the queue after it was
	// judged can still become late, so the difference of two Timings may have more Late than Judged.
	Judged, Late float64
	// Slow counts the late requests whose run time alone was longer than a latency deadline.
	Slow float64
}

// Minus returns what has been added to earlier timings. If t is nil that is nothing, and if earlier is nil it is all of t.
func (t *Timings) Minus(earlier *Timings) (change Timings) {
	if t == nil || t == earlier {
		return change
	}
	change = *t
	if earlier != nil {
		change.add(earlier, -1)
	}
	return change
}

// Add adds a change to t.
func (t *Timings) Add(change *Timings) { t.add(change, 1) }

func (t *Timings) add(other *Timings, sign float64) {
	t.Waits.add(&other.Waits, sign)
	t.Latencies.add(&other.Latencies, sign)
	t.ColdStarts += sign * other.ColdStarts
	t.RunSquares += sign * other.RunSquares
	t.Judged += sign * other.Judged
	t.Late += sign * other.Late
	t.Slow += sign * other.Slow
}

// Follows reports whether t can come after earlier from one source: no sum has fallen. Nil timings contradict nothing.
func (t *Timings) Follows(earlier *Timings) bool {
	if t == nil || earlier == nil || t == earlier {
		return true
	}
	c := t.Minus(earlier)
	for i := range c.Waits.Counts {
		if c.Waits.Counts[i] < 0 || c.Latencies.Counts[i] < 0 {
			return false
		}
	}
	return min(c.Waits.Seconds, c.Latencies.Seconds, c.ColdStarts, c.RunSquares, c.Judged, c.Late, c.Slow) >= 0
}
