package estimate

import (
	"math"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/internal/times"
)

var crowdingTuning = &tuning.Values.Crowding

// crowding learns whether a busier pod is a slower one, and if so what one pod can complete.
//
// It compares run times by the requests that each ready pod served in a second. It does not compare them
// by in-flight requests: a slow dependency raises those too, and so would look like crowding.
type crowding struct {
	known decider.Crowding
	// trusted is the number of samples for which PodRate still stands without new evidence. Pods that are kept below their limit give none.
	trusted float64
	curve   runCurve

	ready int32
	// running is the requests that run now.
	running float64
	// open holds what has happened up to through, and last is the sample before it. Nothing from before settled enters a sample.
	open, last       sample
	through, settled time.Time
}

// sample is the totals of a few seconds. grown is by how many the running requests have grown.
type sample struct {
	seconds, podSeconds, ran, completions, grown float64
}

// served counts unfinished work too: an overloaded pod that shares its time among ever more requests completes few of them.
func (s sample) served() float64 { return s.completions + crowdingTuning.UnfinishedShare*s.grown }

// add takes a span of one source. running is the requests of all sources at its end. Time without requests is left out.
func (c *crowding) add(from, to time.Time, ran, completions, grown, running float64) {
	if c.running = running; ran == 0 || c.ready == 0 || from.Before(c.settled) {
		return
	}
	s, seconds := &c.open, max(0, to.Sub(times.Later(from, c.through)).Seconds())
	c.through = times.Later(c.through, to)
	*s = sample{s.seconds + seconds, s.podSeconds + seconds*float64(c.ready), s.ran + ran, s.completions + completions, s.grown + grown}
	if s.enough() && s.seconds >= s.ran/s.served() {
		c.close()
	}
}

func (s sample) enough() bool {
	return s.served() >= crowdingTuning.SampleRequests && s.seconds >= crowdingTuning.SampleSeconds
}

// close learns from the open sample, unless its requests were mostly left from an earlier load, or too few of them ended.
func (c *crowding) close() {
	s := c.open
	if served := s.served(); -s.grown <= crowdingTuning.DrainingShare*served && s.completions >= crowdingTuning.CompletedShare*served {
		c.learn(served/s.podSeconds, s.ran/served)
	}
	c.open, c.last = sample{}, s
}

// setReady follows the number of ready pods. New pods do not relieve the old ones of the requests that they
// already have, so no sample is taken until those are done.
func (c *crowding) setReady(ready int32, now time.Time) {
	if served := c.last.served() + c.open.served(); ready > c.ready && served > 0 {
		done := crowdingTuning.SettlingRuns * c.running / served * (c.last.seconds + c.open.seconds)
		c.settled = times.Later(c.settled, now.Add(times.Seconds(min(done, crowdingTuning.LongestSettling.Seconds()))))
		if c.open.enough() {
			c.close() // It may be all that is seen of an overload.
		}
		c.open = sample{}
	}
	c.ready = ready
}

// learn takes one sample: the requests that each pod served in a second, and their mean run time in seconds.
func (c *crowding) learn(rate, run float64) {
	step := c.curve.add(rate, run)
	if c.trusted--; rate > crowdingTuning.SlowerFactor*c.known.PodRate {
		c.trusted = 0
	}
	bend, found := c.curve.bend()
	// Slow requests alone may be a dependency's doing. Crowding shows when they are fast again on pods with less to do.
	relieved := step < bend.step && !bend.slow(math.Log(run))
	switch {
	case found && (relieved || c.trusted > 0):
		c.known, c.trusted = decider.Crowding{Alone: c.curve.leastBusyRun(bend.step), PodRate: c.curve.podRate(bend)}, crowdingTuning.KeptSamples
	case c.trusted <= 0:
		c.known = decider.Crowding{Alone: c.curve.leastBusyRun(math.MaxInt)}
	}
}
