package collector

import (
	"slices"
	"time"
)

// A receiver decides a batch's reports one after another, so in a long one the last would wait, and so would any urgent
// batch behind it. Run therefore spreads the gauges over the Interval. Part 0 goes with the regular batch.
const (
	parts   = 50
	partGap = Interval / parts
	// partSize is passed only once all parts have that many gauges.
	partSize = 100
)

// assign picks a part for the gauge's life, so that its reports stay an Interval apart.
func (m *Meter) assign(g *gauge) {
	for part := range m.parts {
		if len(m.parts[part]) < len(m.parts[g.part]) && len(m.parts[g.part]) >= partSize {
			g.part = part
		}
	}
	m.parts[g.part] = append(m.parts[g.part], g)
}

func (m *Meter) unassign(g *gauge) {
	m.parts[g.part] = slices.DeleteFunc(m.parts[g.part], func(other *gauge) bool { return other == g })
}

// partAfter returns the next part that has gauges, or 0.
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
	for i, g := range m.parts[part] {
		reports[i] = g.peek(now)
	}
	batch := m.source.Batch(now, reports)
	batch.Urgent = true
	return batch
}
