package collector

import (
	"context"
	"time"
)

// Run hands the meter's batches to send as they fall due, on the real clock.
// When ctx ends, it sends a goodbye and returns. send must not block.
func (m *Meter) Run(ctx context.Context, send func(Batch)) {
	tick := time.NewTicker(Interval)
	defer tick.Stop()
	began, sent := time.Now(), 0
	send(m.Regular(began))
	for {
		var urgent, part <-chan time.Time
		if due := m.Due(); !due.IsZero() {
			urgent = time.After(time.Until(due))
		}
		next := m.partAfter(sent)
		if next > 0 {
			part = time.After(time.Until(began.Add(time.Duration(next) * partGap)))
		}
		select {
		case began = <-tick.C:
			send(m.regular(time.Now(), sent))
			sent = 0
		case <-part:
			send(m.part(next, time.Now()))
			sent = next
		case <-m.wake:
		case <-urgent:
			if batch, ok := m.Urgent(time.Now()); ok {
				send(batch)
			}
		case <-ctx.Done():
			last := m.Regular(time.Now())
			last.Goodbye = true
			send(last)
			return
		}
	}
}
