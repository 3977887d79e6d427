package collector

import (
	"math"
	"slices"
	"time"
)

const (
	// jump is the growth over the last reported peak that is reported at once. As a
	// factor, it keeps the urgent batches of a surge logarithmic in its size.
	jump = 1.5
	// coalesce is the least time between two urgent batches.
	coalesce = 5 * time.Millisecond
	// gather is the longest that a meter with many revisions keeps a jump that is no wake-up, queue or surge.
	// Chance makes hundreds of those a second, and a message costs far more than a report.
	gather = 100 * time.Millisecond
	// fading is the share of the usual level that such a meter keeps over a quiet second.
	// Else some revision's return from a lull would always be followed as a surge.
	fading = 0.5
	// closely is the time between the reports that follow a surge.
	closely = Brief / 8
)

// Surges reports whether chance cannot explain a level of requests, where the usual one is given.
func Surges(level, usual float64) bool { return level > usual+3*math.Sqrt(usual)+2 }

// urgency is when a gauge is reported between the regular batches.
type urgency struct {
	// due is zero while the next regular batch will do.
	due time.Time
	// Reports follow a surge closely until watched, and then one Brief apart until checked; a queue only the latter.
	// They show whether it lasts.
	watched, checked time.Time
	// first is the surge's first report. The close ones count from it, so that one comes just when it has lasted.
	first time.Time

	reportedPeak  float64
	reportedQueue bool
	// usual is the peak before the last regular batch that found no surge to follow.
	usual float64
}

// Due is when Urgent next has a batch. It is zero while none is in sight.
func (m *Meter) Due() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	if earliest := m.hurried.Add(coalesce); !m.due.IsZero() && m.due.Before(earliest) {
		return earliest
	}
	return m.due
}

// Urgent returns a batch of the revisions that woke, started to queue or jumped, or whose follow-up is due, if there are any.
func (m *Meter) Urgent(now time.Time) (Batch, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now = m.advance(now); m.due.IsZero() || m.due.After(now) {
		return Batch{}, false
	}
	var reports []Report
	for _, g := range m.urgent {
		if !g.due.After(now) {
			reports = append(reports, g.read(now))
			// A queue that comes and goes is urgent once between regular batches.
			g.reportedQueue = g.reportedQueue || g.waiting > 0
		}
	}
	m.hurried = now
	m.reschedule()
	batch := m.source.Batch(now, reports)
	batch.Urgent = true
	return batch, true
}

// hurry follows each arrival.
func (m *Meter) hurry(g *gauge) {
	jumped := g.present() > g.reportedPeak*jump
	queued := g.waiting > 0 && !g.reportedQueue
	if !jumped && !queued {
		return
	}
	due := m.now
	switch {
	case g.waiting > 0:
		g.checked = m.now.Add(Brief)
	case Surges(g.present(), g.usual):
		g.watched, g.checked = m.now.Add(Brief), m.now.Add(Interval)
	case g.reportedPeak > 0 && len(m.gauges) > partSize:
		due = due.Add(gather - m.source.Elapsed(due)%gather)
	}
	if g.due.IsZero() {
		m.urgent = append(m.urgent, g)
	} else if !g.due.After(due) {
		return
	}
	g.due = due
	if due.After(m.now) && !m.due.IsZero() && !m.due.After(due) {
		return // Run will look by then.
	}
	m.due = due
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// reschedule follows each batch.
func (m *Meter) reschedule() {
	m.urgent = slices.DeleteFunc(m.urgent, func(g *gauge) bool { return g.due.IsZero() })
	m.due = time.Time{}
	for _, g := range m.urgent {
		if m.due.IsZero() || g.due.Before(m.due) {
			m.due = g.due
		}
	}
}

// reported plans the gauge's next report.
func (g *gauge) reported(now time.Time) {
	g.reportedPeak, g.due = g.report.Peak, time.Time{}
	if !now.Before(g.watched) {
		g.first = time.Time{}
	} else if g.first.IsZero() {
		g.first = now
	}
	switch {
	case now.Before(g.watched):
		g.due = g.first.Add(now.Sub(g.first).Truncate(closely) + closely)
	case now.Before(g.checked) && (g.waiting > 0 || Surges(g.present(), g.usual)):
		g.due = now.Add(min(Brief, g.checked.Sub(now)))
	}
}
