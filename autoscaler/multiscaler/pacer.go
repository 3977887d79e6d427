package multiscaler

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// resumeGap is the least time between two calls of Resume by Run, however many revisions are paced.
const resumeGap = 10 * time.Millisecond

// pacer knows the revisions whose growth waits for a budget, so that they need not wait for a beat too.
type pacer struct {
	// paced wait for their own budget, and queued for the cluster's.
	paced, queued map[*revision]struct{}
	budget        clusterBudget
	// turns counts the grants, and owed the pods granted since the last that was set aside.
	turns uint64
	owed  int64

	// due is never later than the first moment at which one of them may grow.
	due    time.Time
	sooner chan struct{}
}

func newPacer() pacer {
	return pacer{paced: map[*revision]struct{}{}, queued: map[*revision]struct{}{}, sooner: make(chan struct{}, 1)}
}

// Due is when Resume should next be called. It is zero while no growth waits for a budget.
func (m *Multiscaler) Due() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pacer.due
}

// Resume lets the growth go on for which a budget now has room.
func (m *Multiscaler) Resume(now time.Time) {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	m.pacer.due = time.Time{}
	for r := range m.pacer.paced {
		if r.status.Until.After(now) {
			m.pacer.wakeAt(r.status.Until)
		} else {
			m.decide(r, r.decider.React, now)
		}
	}
	m.share(now)
}

// file notes what a revision waits for after a decision. While its owner has yet to carry
// that out it waits for nothing, so a revision that cannot be scaled takes no more of a budget.
func (p *pacer) file(r *revision) {
	p.forget(r)
	if r.target.Follower || r.status.Count > r.target.Count {
		return
	}
	switch r.status.Settled() {
	case decider.StagePace:
		p.paced[r] = struct{}{}
		p.wakeAt(r.status.Until)
	case decider.StageBudget:
		p.queued[r] = struct{}{}
	default:
	}
}

func (p *pacer) forget(r *revision) {
	delete(p.paced, r)
	delete(p.queued, r)
}

func (p *pacer) wakeAt(at time.Time) {
	if !p.due.IsZero() && !at.Before(p.due) {
		return
	}
	p.due = at
	select {
	case p.sooner <- struct{}{}:
	default:
	}
}
