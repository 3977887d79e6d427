package estimate

import (
	"time"

	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
)

// sourceSeries is the load that one activator sees, or that all scrapers see. Each instant of it enters the windows once, however often it is reported.
type sourceSeries struct {
	name    string
	through time.Time
	// recent is the load of about the last second. It stands in for the time after through.
	recent           float64
	running, waiting float64

	// Only the policies that shape the load use the rest.
	trail trail
	queue queue
	spike spike
	guess guess
}

// inFlight sums the in-flight requests of all series, as far as they have lasted for collector.Brief.
type inFlight struct {
	// lasting is the part of level that has lasted.
	lasting, level, backlog float64
}

// add counts a series in. Until requests have run, nothing tells a backlog from load, so the queue is left to the windows.
func (f *inFlight) add(series *sourceSeries, serviceKnown bool, now time.Time) {
	before, latest := series.trail.ends()
	if now.Sub(latest.at) > tuning.Values.Feed.Silence {
		return
	}
	// Requests that new pods take from the queue were counted when they joined it, and are no surge.
	f.lasting, f.level = f.lasting+series.spike.lasting(series.trail), f.level+max(0, latest.running+min(0, series.queue.ahead))
	switch {
	case series.queue.fixed():
		f.lasting, f.level = f.lasting+latest.waiting, f.level+latest.waiting
	case before.waiting > 0 && (before.running > 0 || serviceKnown):
		f.backlog += latest.waiting
	}
}

// surge is the whole level, once enough of it has lasted: the rest is most likely the same rise.
func (f *inFlight) surge(usual float64) float64 {
	if collector.Surges(f.lasting, usual) && collector.Surges(f.level, tuning.Values.FastScaleUp.SurgeFactor*usual) {
		return f.level
	}
	return 0
}
