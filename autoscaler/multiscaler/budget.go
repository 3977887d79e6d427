package multiscaler

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// clusterBudget keeps the cluster's pace with several writers.
//
// all pays for every writer's pods, so a successor finds it as its predecessor left it. But it learns
// of the others' too late to keep two from spending the same room, so own bounds us to our share.
type clusterBudget struct {
	all, own decider.Budget
	share    float64
}

// Hold says which share of the revisions, from 0 to 1, this replica writes. It gets as much of the cluster's budget.
func (m *Multiscaler) Hold(share float64, now time.Time) {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	b := &m.pacer.budget
	b.share = share
	b.advance(now, b.all.Rate())
	m.share(now)
}

func (b *clusterBudget) advance(now time.Time, rate float64) {
	b.all.Advance(now, rate)
	if b.share >= 1 {
		rate = 0
	}
	b.own.Advance(now, rate*b.share)
}

func (b *clusterBudget) charge(r *revision, pods int32) {
	if b.all.Charge(pods); !r.target.Follower {
		b.own.Charge(pods)
	}
}

func (b *clusterBudget) refund(pods int32) {
	b.all.Refund(pods)
	b.own.Refund(pods)
}

// admit pays for what a revision did before it was tracked.
func (b *clusterBudget) admit(r *revision) {
	if past := r.target.Past; past != nil {
		b.all.EmptyAt(past.Changed)
	} else if r.target.Spec.InitialScale > 0 {
		b.charge(r, r.target.Count) // Knative's controller has just started them.
	}
}

func (b *clusterBudget) room() int32 { return min(b.all.Room(), b.own.Room()) }

func (b *clusterBudget) step() int32 {
	if b.own.Rate() > 0 {
		return b.own.Step()
	}
	return b.all.Step()
}

// due is when there is room for a step.
func (b *clusterBudget) due() time.Time { return later(b.all.Due(b.step()), b.own.Due(b.step())) }
