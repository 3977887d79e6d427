package collector

import (
	"slices"
	"time"
)

// The autoscaler handles a batch's reports one after another, so a long batch would delay its last reports and any urgent batch
// behind it. Run therefore divides the revisions into parts, and spreads those over the Interval. Part 0 goes with the regular batch.
const (
	parts   = 50
	partGap = Interval / parts
	// partSize is the most counters in a part, until all parts are that full.
	partSize = 100
)

// assign puts a counter in a part. It stays there, so that its reports stay an Interval apart.
func (m *Meter) assign(c *counter) {
	for part := range m.parts {
		if len(m.parts[part]) < len(m.parts[c.part]) && len(m.parts[c.part]) >= partSize {
			c.part = part
		}
	}
	m.parts[c.part] = append(m.parts[c.part], c)
}

func (m *Meter) unassign(c *counter) {
	m.parts[c.part] = slices.DeleteFunc(m.parts[c.part], func(other *counter) bool { return other == c })
}

// partAfter returns the next part that has counters, or 0.
func (m *Meter) partAfter(sent int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	for part := sent + 1; part < parts; part++ {
		if len(m.parts[part]) > 0 {
			return part
		}
	}
	return 0
}

func (m *Meter) part(part int, now time.Time) Batch {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = m.advance(now)
	reports := make([]Report, len(m.parts[part]))
	for i, c := range m.parts[part] {
		reports[i] = c.peek(now)
	}
	batch := m.source.Batch(now, reports)
	batch.Urgent = true
	return batch
}
