package activator

import (
	"time"

	"github.com/swell/swell/activator/internal/slots"
	"github.com/swell/swell/collector"
)

// Link connects an activator to the others.
type Link struct {
	// IP is this activator's own.
	IP string
	// Announce sends claims to all activators, including this one. It must not block, and reports false if it cannot send.
	Announce func(collector.Claims) bool
}

// Join makes the activator negotiate slots with the others. The caller must pass all claims to Hear, in the order in which they came.
func (a *Activator) Join(link Link) {
	a.link.Store(&link)
	for _, p := range a.allPools() {
		p.refresh()
	}
}

// Hear takes one activator's claims.
func (a *Activator) Hear(claims collector.Claims) {
	if p := a.pool(claims.Key); p != nil {
		p.negotiation.hear(claims, time.Now())
	}
}

// slotNegotiation is the slots.Host of a pool: it gives the pool's table its queue, the bus and a timer.
type slotNegotiation struct {
	pool *pool
	// link is the one that the table was last configured with.
	link  *Link
	timer *time.Timer
}

func (n *slotNegotiation) hear(claims collector.Claims, now time.Time) {
	n.pool.mu.Lock()
	defer n.pool.mu.Unlock()
	if !n.pool.closed {
		n.pool.slots.Hear(claims, now)
	}
}

func (n *slotNegotiation) tick() {
	n.pool.mu.Lock()
	defer n.pool.mu.Unlock()
	if !n.pool.closed {
		n.pool.slots.Tick(time.Now())
	}
}

func (n *slotNegotiation) Demand() slots.Demand {
	queue := &n.pool.queue
	demand := slots.Demand{Requests: n.pool.account.requests, Waiting: queue.len()}
	if demand.Waiting > 0 {
		demand.WaitingSince = queue.first().began
	}
	return demand
}

func (n *slotNegotiation) Dispatch(now time.Time) { n.pool.dispatch(now) }

func (n *slotNegotiation) Announce(claims collector.Claims) bool { return n.link.Announce(claims) }

func (n *slotNegotiation) TickAfter(delay time.Duration) {
	if n.timer == nil {
		n.timer = time.AfterFunc(delay, n.tick)
	} else {
		n.timer.Reset(delay)
	}
}
