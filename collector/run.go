package collector

import (
	"context"
	"time"
)

// coalesce is the least time between two urgent batches. The first one does not wait.
const coalesce = 5 * time.Millisecond

// Run hands the meter's batches to send as they fall due, on the real clock.
// When ctx ends, it sends a goodbye and returns. send must not block.
func (m *Meter) Run(ctx context.Context, send func(Batch)) {
	beat := time.NewTicker(Interval)
	defer beat.Stop()
	send(m.Regular(time.Now()))
	for {
		select {
		case <-beat.C:
			send(m.Regular(time.Now()))
		case <-m.wake:
			if batch, ok := m.Urgent(time.Now()); ok {
				send(batch)
				time.Sleep(coalesce)
			}
		case <-ctx.Done():
			last := m.Regular(time.Now())
			last.Goodbye = true
			send(last)
			return
		}
	}
}
