// Package slots shares a revision's pods between its activators. A slot is room for one request on a pod.
//
// Each activator has a Table for the revision. All tables sort the pods alike, lay their slots end to end, and
// own an equal share each. While the revision has requests, the activators announce which slots they claim. One
// with waiting requests borrows slots that nobody claims, and the others give up idle slots for it.
//
// A slot belongs to an activator from when its claim comes back from the bus with no other claim ahead of it,
// until it stops claiming the slot. Activators on one NATS server hear all claims in the same order, so no two
// have the same slot. Across servers two may, until their next claims, and the queue-proxy then keeps the limit.
//
// If the bus or another activator does not answer, each activator falls back to a fixed share.
//
// A Table is a state machine with no clock, goroutine or lock. Time is an argument, and all effects go through a Host.
package slots

import (
	"math"
	"slices"
	"time"

	"github.com/swell/swell/collector"
)

// packUpTo is the concurrency up to which pods are filled one by one, as in Knative.
// Above it, sharing a pod slows its requests, so the least loaded pod is chosen.
const packUpTo = 3

// Host is the activator around a Table. Of the Table's methods, only Take may be called from these.
type Host interface {
	// Demand describes the revision's requests in this activator.
	Demand() Demand
	// Dispatch calls Take for the waiting requests, until none waits or no slot is free.
	Dispatch(now time.Time)
	// Announce sends claims to all activators, including this one. It reports false if it cannot send.
	Announce(collector.Claims) bool
	// TickAfter asks for a call of Tick after the delay, in place of any that was asked for before.
	TickAfter(delay time.Duration)
}

// Demand is a revision's requests in one activator.
type Demand struct {
	// Requests counts both the waiting and the running.
	Requests, Waiting int
	// WaitingSince is when the first request in the queue arrived.
	WaitingSince time.Time
}

// Config is the revision as one activator knows it.
type Config struct {
	Key collector.Key
	// Concurrency is the slots of one pod, or 0 for no limit.
	Concurrency int
	// Self is this activator's IP address. Activators are those that the ingress sends the revision's requests to, in order.
	Self       string
	Activators []string
	// HasBus says that there is a bus to announce claims on, even if it is down now.
	HasBus bool
	// Usable pods may get requests, and are sorted by address. Unusable ones may still have some running.
	Usable, Unusable []*Pod
	// BehindService, if not 0, says that the only usable address is a Service, with this many pods behind it.
	BehindService int
}

// Pod is this activator's use of one pod's slots. The caller sets Address, and keeps the Pod from one Config to the next.
type Pod struct {
	Address string
	running int
	// own is this activator's share. fixed is its share when it cannot negotiate.
	own, fixed int
	holding
}

// Running returns how many requests this activator has on the pod.
func (p *Pod) Running() int { return p.running }

// Release frees a slot that Take gave out.
func (p *Pod) Release() { p.running-- }

// Table is one activator's view of one revision's slots. It is not safe for concurrent use.
type Table struct {
	host   Host
	config Config
	// turn rotates the choice among equally loaded pods.
	turn int
	negotiation
}

// New returns a table that has no pods yet.
func New(host Host) *Table { return &Table{host: host} }

// Configure takes a change of the revision, its pods or its activators. The table keeps the config's slices.
func (t *Table) Configure(config Config, now time.Time) {
	t.config = config
	// The others may take a pod's slots as soon as we stop claiming them.
	for _, pod := range config.Unusable {
		pod.holding = holding{}
	}
	config.setShares()
	t.Tick(now)
}

// setShares sets this activator's own and fixed share of each usable pod.
//
// The two differ only for an activator that owns no slot: its fixed share is one slot of another's, and the queue-proxy
// keeps the limit. An activator that is not in Activators gets only stray requests, and may send those to any slot.
func (c *Config) setShares() {
	if c.Concurrency == 0 {
		for _, pod := range c.Usable {
			pod.own, pod.fixed = math.MaxInt, math.MaxInt
		}
		return
	}
	each := c.Concurrency * max(c.BehindService, 1)
	total := each * len(c.Usable)
	from, to := 0, total
	if index := slices.Index(c.Activators, c.Self); index >= 0 {
		from, to = total*index/len(c.Activators), total*(index+1)/len(c.Activators)
	}
	for i, pod := range c.Usable {
		within := func(to int) int { return max(0, min(to, (i+1)*each)-max(from, i*each)) }
		pod.own, pod.fixed = within(to), within(max(to, from+1))
	}
}

func (c *Config) isMember() bool { return slices.Contains(c.Activators, c.Self) }

// Take occupies a free slot, if there is one, and returns the index of its pod in Config.Usable.
func (t *Table) Take(now time.Time) (index int, ok bool) {
	if index = t.choose(); index < 0 {
		return 0, false
	}
	pod := t.config.Usable[index]
	if pod.running++; pod.running > pod.own {
		pod.lastBorrowed = now
	}
	return index, true
}

// choose returns the index of the best pod with a free slot, or -1.
func (t *Table) choose() int {
	pods := t.config.Usable
	pack := t.config.Concurrency > 0 && t.config.Concurrency <= packUpTo
	if !pack {
		t.turn++
	}
	best := -1
	for offset := range pods {
		i := (t.turn + offset) % len(pods)
		pod := pods[i]
		if pod.running >= pod.limit {
			continue
		}
		if pack || pod.running == 0 {
			return i
		}
		if best < 0 || pod.running < pods[best].running {
			best = i
		}
	}
	return best
}
