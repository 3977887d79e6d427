// Package multiscaler keeps the load and history of every revision in memory, and says when each is decided.
//
// Growth is decided when a report arrives, and everything else on one beat for
// all revisions. Time is an argument, so a virtual clock works as well as Run.
package multiscaler

import (
	"context"
	"sync"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

// Target is what the owner of a revision's pods knows of it.
type Target struct {
	// UID tells a revision from an earlier one of the same name.
	UID  string
	Spec decider.Spec
	// Count is the count in force. It is read when the revision is first tracked, and when Follower turns false.
	Count int32
	Ready int32
	// Direct says that requests can bypass the activator, so that the scraper's reports are due.
	Direct bool
	// Established says that the revision may have had load before it was tracked.
	Established bool
	// Follower says that someone else sets the count.
	Follower bool
}

// Status is the latest word on a revision.
type Status struct {
	decider.Decision
	// Load is the latest. The decision may rest on that of the last beat.
	Load decider.Load
	// Outage says that a source is at fault for what the load is missing.
	Outage bool
	// Scraped is when the revision's pods were last asked for their load.
	Scraped time.Time
}

// Dropped counts the reports that were not used.
type Dropped struct {
	// Malformed ones could not be read, or contradict their source's earlier ones.
	Malformed uint64
	// Unknown ones name a revision that is not tracked.
	Unknown uint64
	// Stale ones were repeated or overtaken. They lose nothing.
	Stale uint64
}

// Multiscaler is safe for concurrent use.
type Multiscaler struct {
	changed func(collector.Key)

	mu        sync.Mutex
	revisions map[collector.Key]*revision
	sources   sources
	dropped   Dropped
	// pending holds the keys for changed, which is called without the lock.
	pending []collector.Key
}

// New returns an empty multiscaler. It calls changed when a report or a beat alters a revision's
// count, its need for the activator, or what is missing. changed must not block.
func New(changed func(collector.Key)) *Multiscaler {
	return &Multiscaler{
		changed:   changed,
		revisions: map[collector.Key]*revision{},
		sources:   sources{byName: map[string]*source{}},
	}
}

// Track adds a revision or updates it, and returns its status in that light.
func (m *Multiscaler) Track(key collector.Key, target Target, now time.Time) Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.revisions[key]
	if r == nil || r.target.UID != target.UID {
		r = newRevision(target, now)
		m.revisions[key] = r
	}
	r.retarget(target, now)
	r.decide(r.decider.React, &m.sources, now)
	return r.status
}

// Forget drops all that is known of a revision.
func (m *Multiscaler) Forget(key collector.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.revisions, key)
}

// Beat decides every revision. It is due every decider.Beat.
func (m *Multiscaler) Beat(now time.Time) {
	m.mu.Lock()
	defer m.unlockAndNotify()
	m.sources.prune(now)
	for key, r := range m.revisions {
		r.load.prune(r.target.Spec, now)
		r.watch(now)
		if r.decide(r.decider.Beat, &m.sources, now) {
			m.pending = append(m.pending, key)
		}
	}
}

// Run beats on the real clock until ctx ends.
func (m *Multiscaler) Run(ctx context.Context) {
	beat := time.NewTicker(decider.Beat)
	defer beat.Stop()
	for {
		select {
		case <-beat.C:
			m.Beat(time.Now())
		case <-ctx.Done():
			return
		}
	}
}

// Dropped returns the counts since New.
func (m *Multiscaler) Dropped() Dropped {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.dropped
}

func (m *Multiscaler) unlockAndNotify() {
	keys := m.pending
	m.pending = nil
	m.mu.Unlock()
	for _, key := range keys {
		m.changed(key)
	}
}
