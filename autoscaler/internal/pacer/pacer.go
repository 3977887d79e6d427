// Package pacer shares the cluster's budget for new pods between revisions, and says when paced growth may go on.
//
// A revision whose growth was cut by a budget does not wait for the next tick. The pacer keeps it in a
// set, and has it decided again as soon as its own budget has room, or when the cluster's budget grants
// it pods. Revisions with waiting requests get those grants first, in turns.
//
// Time is an argument, and nothing here is safe for concurrent use.
package pacer

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

// Revision is what the pacer needs of a revision.
type Revision interface {
	comparable
	Claim() Claim
}

// Claim is a revision's present state.
type Claim struct {
	Key      collector.Key
	Decision *decider.Decision
	Replicas int32
	// Follower says that another autoscaler sets the replica count, and Urgent says that requests wait.
	Follower, Urgent bool
	Grant            *Grant
}

// Grant is a revision's standing with the cluster's budget.
type Grant struct {
	// UpTo is the replica count up to which the budget has paid.
	UpTo int32
	// turn is the number of the revision's last grant. The lowest is served first.
	turn uint64
}

// Pacer knows the revisions whose growth waits for a budget.
type Pacer[R Revision] struct {
	decide func(R, time.Time)
	// paced wait for their own budget, and queued wait for the cluster's.
	paced, queued map[R]struct{}
	budget        clusterBudget
	// turns counts the grants, and owed counts the pods granted since the last one that was set aside.
	turns uint64
	owed  int64

	due    time.Time
	sooner chan struct{}
}

// New returns a pacer that calls decide for a revision that may grow. decide must end with a call of Update.
func New[R Revision](decide func(R, time.Time)) *Pacer[R] {
	return &Pacer[R]{decide: decide, paced: map[R]struct{}{}, queued: map[R]struct{}{}, sooner: make(chan struct{}, 1)}
}

// Due is never later than the first moment at which a revision may grow. It is zero while none waits.
func (p *Pacer[R]) Due() time.Time { return p.due }

// Sooner gets a value whenever Due has moved to an earlier time.
func (p *Pacer[R]) Sooner() <-chan struct{} { return p.sooner }

// Resume lets the growth go on for which a budget now has room.
func (p *Pacer[R]) Resume(now time.Time) {
	p.due = time.Time{}
	for r := range p.paced {
		if until := r.Claim().Decision.Until; until.After(now) {
			p.wakeAt(until)
		} else {
			p.decide(r, now)
		}
	}
	p.Share(now)
}

// Update notes which budget a revision waits for after a decision. It waits for none until its owner has
// carried the decision out, so a revision that cannot be scaled takes no more of a budget.
func (p *Pacer[R]) Update(r R) {
	p.Forget(r)
	claim := r.Claim()
	if claim.Follower || claim.Decision.Count > claim.Replicas {
		return
	}
	switch claim.Decision.Settled() {
	case decider.StagePace:
		p.paced[r] = struct{}{}
		p.wakeAt(claim.Decision.Until)
	case decider.StageBudget:
		p.queued[r] = struct{}{}
	default:
	}
}

// Forget stops a revision from waiting.
func (p *Pacer[R]) Forget(r R) {
	delete(p.paced, r)
	delete(p.queued, r)
}

func (p *Pacer[R]) wakeAt(at time.Time) {
	if !p.due.IsZero() && !at.Before(p.due) {
		return
	}
	p.due = at
	select {
	case p.sooner <- struct{}{}:
	default:
	}
}
