package collector

import (
	"context"
	"time"
)

// Run hands the meter's batches to send as they fall due, on the real clock.
// When ctx ends, it sends a goodbye and returns. send must not block.
func (m *Meter) Run(ctx context.Context, send func(Batch)) {
	beat := time.NewTicker(Interval)
	defer beat.Stop()
	send(m.Regular(time.Now()))
	for {
		var urgent <-chan time.Time
		if due := m.Due(); !due.IsZero() {
			urgent = time.After(time.Until(due))
		}
		select {
		case <-beat.C:
			send(m.Regular(time.Now()))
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
