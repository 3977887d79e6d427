package multiscaler

import "time"

const (
	// A round has enough batches, over a long enough time, to show how much their delays vary.
	roundBatches = 8
	roundLength  = 8 * time.Second
	// maxLead is how far a source's clock may seem to leap ahead of ours from one batch to the next.
	maxLead = time.Minute
)

// clock places a source's elapsed time on our clock, with no trust in its wall clock.
// Each batch gives a start of the epoch that is too late by the batch's delay, so the earliest is the best.
type clock struct {
	start time.Time
	round round
}

// round holds the range of starts that some batches in a row gave.
type round struct {
	began, earliest, latest time.Time
	batches                 int
}

// place learns from a batch and returns when it was made, which is never after now.
func (c *clock) place(elapsed time.Duration, now time.Time) time.Time {
	start, r := now.Add(-elapsed), &c.round
	if r.batches >= roundBatches && now.Sub(r.began) >= roundLength {
		// If all were later than their own scatter explains, the source's clock runs slow or has stood still.
		scatter := r.latest.Sub(r.earliest)
		c.start = later(c.start, r.earliest.Add(-2*scatter))
		r.batches = 0
	}
	if r.batches == 0 {
		*r = round{began: now, earliest: start, latest: start}
	}
	r.batches++
	r.latest = later(r.latest, start)
	if start.Before(r.earliest) {
		r.earliest = start
	}
	if c.start.IsZero() || start.Before(c.start) {
		c.start = start
	}
	return c.start.Add(elapsed)
}

func (c *clock) implausible(elapsed time.Duration, now time.Time) bool {
	return !c.start.IsZero() && elapsed-now.Sub(c.start) > maxLead
}
