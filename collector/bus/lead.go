package bus

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/swell/swell/collector"
)

// leadLasts lets one announcement be lost.
const leadLasts = 5 * collector.Interval / 2

// PublishLead announces a lease that this autoscaler holds. It is due every collector.Interval.
func (b *Bus) PublishLead(lead collector.Lead) {
	message, err := lead.Encode()
	if err != nil {
		b.note(err)
		return
	}
	b.publish(leadSubject, message)
}

// WatchLeads returns a function that reports whether every lease is held by an autoscaler that hears this bus.
func (b *Bus) WatchLeads() (led func(now time.Time) bool, err error) {
	var (
		mu     sync.Mutex
		heard  = map[string]time.Time{}
		leases uint32
	)
	_, err = b.conn.Subscribe(leadSubject, func(message *nats.Msg) {
		lead, err := collector.DecodeLead(message.Data)
		if err != nil {
			b.logger.Warnw("Dropped a malformed message", zap.Error(err))
			return
		}
		mu.Lock()
		defer mu.Unlock()
		heard[lead.Lease], leases = time.Now(), lead.Leases
	})
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", leadSubject, err)
	}
	return func(now time.Time) bool {
		mu.Lock()
		defer mu.Unlock()
		maps.DeleteFunc(heard, func(_ string, at time.Time) bool { return now.Sub(at) > leadLasts })
		return len(heard) > 0 && len(heard) >= int(leases) && b.Connected()
	}, nil
}
