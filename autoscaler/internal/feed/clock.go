package feed

import (
	"time"

	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/internal/times"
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
	start, r, tune := now.Add(-elapsed), &c.round, &tuning.Values.Feed
	if r.batches >= tune.ClockRoundBatches && now.Sub(r.began) >= tune.ClockRound {
		// If all were later than their own scatter explains, the source's clock runs slow or has stood still.
		scatter := r.latest.Sub(r.earliest)
		c.start = times.Later(c.start, r.earliest.Add(-2*scatter))
		r.batches = 0
	}
	if r.batches == 0 {
		*r = round{began: now, earliest: start, latest: start}
	}
	r.batches++
	r.latest = times.Later(r.latest, start)
	if start.Before(r.earliest) {
		r.earliest = start
	}
	if c.start.IsZero() || start.Before(c.start) {
		c.start = start
	}
	return c.start.Add(elapsed)
}

func (c *clock) implausible(elapsed time.Duration, now time.Time) bool {
	return !c.start.IsZero() && elapsed-now.Sub(c.start) > tuning.Values.Feed.MaxClockLead
}
