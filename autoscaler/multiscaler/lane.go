package multiscaler

import (
	"time"

	"github.com/swell/swell/collector"
)

// clearly is the factor on the usual load that a surge must pass. Requests that slow each other swing more than chance.
const clearly = 1.5

// lane is one way that requests take. Each instant of it enters the windows once, however often it is reported.
type lane struct {
	name    string
	through time.Time
	// recent is the load of about the last second. It stands in for the time after through.
	recent           float64
	running, waiting float64

	// Only the policies that shape the load use the rest.
	trail trail
	queue queue
	spike spike
}

// moment is the requests that are present, as far as they are more than a moment's.
type moment struct {
	// lasting is the part of level that has lasted.
	lasting, level, backlog float64
}

// add counts a lane in. Until requests have run, nothing tells a backlog from load, and it is left to the windows.
func (m *moment) add(l *lane, serviceKnown bool, now time.Time) {
	before, latest := l.trail.ends()
	if now.Sub(latest.at) > silence {
		return
	}
	m.lasting, m.level = m.lasting+l.spike.lasting(l.trail), m.level+latest.running
	switch {
	case l.queue.fixed():
		m.lasting, m.level = m.lasting+latest.waiting, m.level+latest.waiting
	case before.waiting > 0 && (before.running > 0 || serviceKnown):
		m.backlog += latest.waiting
	}
}

// surge is the whole level, once enough of it has lasted: the rest is most likely the same rise.
func (m *moment) surge(usual float64) float64 {
	if collector.Surges(m.lasting, usual) && collector.Surges(m.level, clearly*usual) {
		return m.level
	}
	return 0
}
