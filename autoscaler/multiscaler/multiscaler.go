// Package multiscaler keeps the load and history of every revision in memory, and says when each is decided.
//
// Growth is decided when a report arrives or a budget has room, and everything else on
// one beat for all revisions. Time is an argument, so a virtual clock works as well as Run.
// A call whose time is earlier than that of a previous call counts as made at the later time.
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
	// Count is the count in force. Track each change of it: limits count from there.
	Count int32
	Ready int32
	// Asleep says that the pod in force, if any, is only waiting for its end.
	Asleep bool
	// Direct says that requests can bypass the activator, so that the scraper's reports are due.
	Direct bool
	// Established says that the revision may have had load before it was tracked.
	Established bool
	// Follower says that someone else sets the count.
	Follower bool
	// IdleSince, if set when the revision is first tracked, is an earlier Status.IdleSince.
	IdleSince time.Time
	// Past, if set when the revision is first tracked, keeps its limits from starting afresh.
	// Later it says that changes of the count have gone unseen.
	Past *decider.Past
}

// Status is the latest word on a revision.
type Status struct {
	decider.Decision
	// Load is the latest. The decision may rest on that of the last beat.
	Load decider.Load
	// Outage says that a source is at fault for what the load is missing, and Blind that the pods cannot be scraped.
	Outage, Blind bool
	// Scraped is when the revision's pods were last asked for their load.
	Scraped time.Time
	// IdleSince is the time of the last request, for the owner to store. It is set while a revision with an
	// idle timeout has pods and has had no request for a stable window, so traffic does not keep changing it.
	IdleSince time.Time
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
	// beating is held for a whole beat, which lets go of mu now and then.
	beating sync.Mutex

	mu sync.Mutex
	// now is the latest time that any call has brought.
	now       time.Time
	revisions map[collector.Key]*revision
	// awake are the revisions that the next beat decides.
	awake    []*revision
	lastBeat beat
	sources  sources
	dropped  Dropped
	pacer    pacer
	// pending holds the keys for changed, which is called without the lock.
	pending []collector.Key
}

// New returns an empty multiscaler. It calls changed when a report, a beat or a budget alters a revision's
// count, its need for the activator, what is missing, or IdleSince. changed must not block.
func New(changed func(collector.Key)) *Multiscaler {
	return &Multiscaler{
		changed:   changed,
		revisions: map[collector.Key]*revision{},
		sources:   sources{byName: map[string]*source{}},
		pacer:     newPacer(),
	}
}

// Track adds a revision or updates it, and returns its status in that light.
func (m *Multiscaler) Track(key collector.Key, target Target, now time.Time) Status {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	m.pacer.budget.advance(now, target.Spec.ClusterPace)
	r := m.revisions[key]
	missed := target.Past != nil
	if r == nil || r.target.UID != target.UID {
		missed = false
		m.forget(key)
		r = newRevision(key, target, now)
		m.revisions[key], m.awake = r, append(m.awake, r)
		m.pacer.budget.admit(r)
	}
	m.rouse(r)
	m.pacer.account(r, target.Count)
	r.retarget(target, now)
	if missed {
		r.decider.Missed(target.Past.Changed, now)
		m.pacer.budget.all.EmptyAt(target.Past.Changed)
	}
	r.decide(r.decider.React, m.sources.absent(now), now)
	m.pacer.file(r)
	m.share(now)
	return r.status
}

// Status returns the latest word on a revision, if it is tracked, and changes nothing.
func (m *Multiscaler) Status(key collector.Key) (Status, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.revisions[key]; r != nil {
		r.catchUp(m.lastBeat)
		return r.status, true
	}
	return Status{}, false
}

// Forget drops all that is known of a revision.
func (m *Multiscaler) Forget(key collector.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forget(key)
}

func (m *Multiscaler) forget(key collector.Key) {
	if r := m.revisions[key]; r != nil {
		r.state = forgotten
		m.pacer.forget(r)
		delete(m.revisions, key)
	}
}

// Run calls Beat and Resume on the real clock until ctx ends.
func (m *Multiscaler) Run(ctx context.Context) {
	beat := time.NewTicker(decider.Beat)
	defer beat.Stop()
	var resumed time.Time
	for {
		var resume <-chan time.Time
		if due := m.Due(); !due.IsZero() {
			resume = time.After(time.Until(later(due, resumed.Add(resumeGap))))
		}
		select {
		case <-beat.C:
			m.Beat(time.Now())
		case <-resume:
			resumed = time.Now()
			m.Resume(resumed)
		case <-m.pacer.sooner:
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

// decide runs one step of a revision's decider, and notes what follows from it.
func (m *Multiscaler) decide(r *revision, step func(decider.Input) decider.Decision, now time.Time) {
	if r.decide(step, m.sources.absent(now), now) {
		m.pending = append(m.pending, r.key)
	}
	m.pacer.file(r)
}

// lockAt takes the lock and returns the time to use, which never decreases.
// Callers read the clock before they wait for the lock, so their times can arrive out of order.
func (m *Multiscaler) lockAt(now time.Time) time.Time {
	m.mu.Lock()
	m.now = later(m.now, now)
	return m.now
}

func (m *Multiscaler) unlockAndNotify() {
	keys := m.pending
	m.pending = nil
	m.mu.Unlock()
	for _, key := range keys {
		m.changed(key)
	}
}
