package pacer

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/internal/times"
)

// clusterBudget keeps the cluster's pace while several autoscalers write.
//
// all pays for every writer's pods, so a new leader finds it as the last one left it. But it learns of the other
// writers' pods too late to keep two from spending the same room, so own limits this autoscaler to its share.
type clusterBudget struct {
	all, own decider.Budget
	share    float64
}

// SetRate sets the pods that all revisions together may add in a second. 0 is unlimited.
func (p *Pacer[R]) SetRate(rate float64, now time.Time) { p.budget.advance(now, rate) }

// SetShare sets the share of the budget, from 0 to 1, that this autoscaler may spend.
func (p *Pacer[R]) SetShare(share float64, now time.Time) {
	p.budget.share = share
	p.Advance(now)
}

// Advance adds what the budget has earned until now. Without it, a charge would be paid from the time before it.
func (p *Pacer[R]) Advance(now time.Time) { p.budget.advance(now, p.budget.all.Rate()) }

// Charge pays for pods that a revision got without a grant.
func (p *Pacer[R]) Charge(r R, pods int32) { p.budget.charge(r.Claim().Follower, pods) }

// Missed assumes that a change of replicas which went unseen emptied the budget.
func (p *Pacer[R]) Missed(changed time.Time) { p.budget.all.EmptyAt(changed) }

// Settle pays for a revision's change to the given replica count, and ends its grant.
// The change may be that grant, a first pod, or the work of another writer.
func (p *Pacer[R]) Settle(r R, replicas int32) {
	if claim := r.Claim(); replicas != claim.Replicas {
		unused := max(0, claim.Grant.UpTo-claim.Replicas)
		p.budget.all.Refund(unused)
		p.budget.own.Refund(unused)
		p.budget.charge(claim.Follower, max(0, replicas-claim.Replicas))
		claim.Grant.UpTo = 0
	}
}

func (b *clusterBudget) advance(now time.Time, rate float64) {
	b.all.Advance(now, rate)
	if b.share >= 1 {
		rate = 0
	}
	b.own.Advance(now, rate*b.share)
}

func (b *clusterBudget) charge(follower bool, pods int32) {
	if b.all.Charge(pods); !follower {
		b.own.Charge(pods)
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
func (b *clusterBudget) due() time.Time { return times.Later(b.all.Due(b.step()), b.own.Due(b.step())) }
