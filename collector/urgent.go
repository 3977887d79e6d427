package collector

import (
	"math"
	"slices"
	"time"
)

const (
	// A jump is growth beyond jumpFactor times the last reported peak, and is reported at once.
	// With a factor, the number of urgent batches grows only with the logarithm of a surge's size.
	jumpFactor = 1.5
	// minUrgentGap is the least time between two urgent batches.
	minUrgentGap = 5 * time.Millisecond
	// maxJumpDelay is how long a meter with many revisions may delay a jump that is not a wake-up, queue or surge, to send
	// several together. Chance causes hundreds of such jumps a second, and a message costs far more than a report.
	maxJumpDelay = 100 * time.Millisecond
	// usualDecay is the fraction of the usual level that such a meter keeps after a quiet second.
	// Without it, there would always be some revision whose return from a short lull is followed as a surge.
	usualDecay = 0.5
	// surgeReportGap is the time between the first reports of a surge.
	surgeReportGap = Brief / 8
)

// Surges reports whether a number of in-flight requests is too far above the usual number to be chance.
func Surges(level, usual float64) bool { return level > usual+3*math.Sqrt(usual)+2 }

// urgency schedules a counter's reports between the regular batches.
type urgency struct {
	// due is the time of the next urgent report, or zero if the next regular batch is soon enough.
	due time.Time
	// Follow-up reports show whether a surge or a queue lasts. They come every surgeReportGap
	// until frequentUntil, which only a surge sets, and then every Brief until followUntil.
	frequentUntil, followUntil time.Time
	// surgeStart is the time of a surge's first report. Follow-ups count from it, so that one comes exactly when the surge has lasted for Brief.
	surgeStart time.Time

	reportedPeak  float64
	reportedQueue bool
	// usual is the level that a surge is compared with: the peak at the last regular batch that had no urgent report pending.
	usual float64
}

// Due returns when Urgent next has a batch, or zero if none is scheduled.
func (m *Meter) Due() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	if earliest := m.lastUrgent.Add(minUrgentGap); !m.due.IsZero() && m.due.Before(earliest) {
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
	for _, c := range m.urgent {
		if !c.due.After(now) {
			reports = append(reports, c.read(now))
			// A queue that comes and goes is urgent once between regular batches.
			c.reportedQueue = c.reportedQueue || c.waiting > 0
		}
	}
	m.lastUrgent = now
	m.reschedule()
	batch := m.source.Batch(now, reports)
	batch.Urgent = true
	return batch, true
}

// scheduleUrgent schedules a report, and wakes Run, if the counter's requests have jumped or started to queue.
func (m *Meter) scheduleUrgent(c *counter) {
	jumped := c.present() > c.reportedPeak*jumpFactor
	queued := c.waiting > 0 && !c.reportedQueue
	if !jumped && !queued {
		return
	}
	due := m.now
	switch {
	case c.waiting > 0:
		c.followUntil = m.now.Add(Brief)
	case Surges(c.present(), c.usual):
		c.frequentUntil, c.followUntil = m.now.Add(Brief), m.now.Add(Interval)
	case c.reportedPeak > 0 && len(m.counters) > partSize:
		due = due.Add(maxJumpDelay - m.source.Elapsed(due)%maxJumpDelay)
	}
	if c.due.IsZero() {
		m.urgent = append(m.urgent, c)
	} else if !c.due.After(due) {
		return
	}
	c.due = due
	if due.After(m.now) && !m.due.IsZero() && !m.due.After(due) {
		return // Run wakes by then anyway.
	}
	m.due = due
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// reschedule drops the counters that are no longer urgent, and finds the earliest report that is still due.
func (m *Meter) reschedule() {
	m.urgent = slices.DeleteFunc(m.urgent, func(c *counter) bool { return c.due.IsZero() })
	m.due = time.Time{}
	for _, c := range m.urgent {
		if m.due.IsZero() || c.due.Before(m.due) {
			m.due = c.due
		}
	}
}

// planNextReport records that a report was made, and schedules a follow-up while a surge or a queue is being followed.
func (c *counter) planNextReport(now time.Time) {
	c.reportedPeak, c.due = c.report.Peak, time.Time{}
	if !now.Before(c.frequentUntil) {
		c.surgeStart = time.Time{}
	} else if c.surgeStart.IsZero() {
		c.surgeStart = now
	}
	switch {
	case now.Before(c.frequentUntil):
		c.due = c.surgeStart.Add(now.Sub(c.surgeStart).Truncate(surgeReportGap) + surgeReportGap)
	case now.Before(c.followUntil) && (c.waiting > 0 || Surges(c.present(), c.usual)):
		c.due = now.Add(min(Brief, c.followUntil.Sub(now)))
	}
}
