package multiscaler

import (
	"time"
)

// lane is one way that requests take. Each instant of it enters the windows once, however often it is reported.
type lane struct {
	through time.Time
	// recent is the load of about the last second. It stands in for the time after through.
	recent           float64
	running, waiting float64

	// Only the policies that shape the load use the rest.
	trail trail
	queue queue
	spike spike
}

// lasting returns the load and the queue that are more than a moment's.
// Until requests have run, nothing tells a backlog from load, and it is left to the windows.
func (l *lane) lasting(serviceKnown bool, now time.Time) (load, backlog float64) {
	before, latest := l.trail.ends()
	if now.Sub(latest.at) > silence {
		return 0, 0
	}
	load = l.spike.lasting(l.trail)
	switch {
	case l.queue.fixed():
		return load + latest.waiting, 0
	case before.waiting > 0 && (before.running > 0 || serviceKnown):
		return load, latest.waiting
	}
	return load, 0
}
