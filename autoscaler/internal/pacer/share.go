package pacer

import (
	"cmp"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/tuning"
)

// Share hands out what the cluster's budget has earned. Revisions with waiting requests go first, but a part is set aside for the others.
func (p *Pacer[R]) Share(now time.Time) {
	if len(p.queued) == 0 {
		return
	}
	p.Advance(now)
	if room := p.budget.room(); room >= p.budget.step() {
		urgent, others := p.queues()
		var aside int32
		if oneIn := tuning.Values.Limits.SetAsideOneIn; len(urgent) > 0 && len(others) > 0 {
			p.owed += int64(room)
			aside, p.owed = int32(p.owed/oneIn), p.owed%oneIn
		}
		urgent, room = p.deal(urgent, room-aside, now)
		_, room = p.deal(others, room+aside, now)
		p.deal(urgent, room, now)
	}
	if len(p.queued) > 0 {
		p.wakeAt(p.budget.due())
	}
}

// queues returns the revisions with waiting requests and the others. In each queue, the one that was served longest ago is first.
func (p *Pacer[R]) queues() (urgent, others []R) {
	for r := range p.queued {
		if r.Claim().Urgent {
			urgent = append(urgent, r)
		} else {
			others = append(others, r)
		}
	}
	for _, queue := range [][]R{urgent, others} {
		slices.SortFunc(queue, func(first, second R) int {
			a, b := first.Claim(), second.Claim()
			return cmp.Or(cmp.Compare(a.Grant.turn, b.Grant.turn), cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
		})
	}
	return urgent, others
}

// deal gives pods in equal shares, and returns the revisions that want more and the pods left over.
func (p *Pacer[R]) deal(queue []R, pods int32, now time.Time) ([]R, int32) {
	for len(queue) > 0 && pods > 0 {
		each := max(1, pods/int32(len(queue)))
		for range min(int32(len(queue)), pods) {
			r := queue[0]
			taken := p.grant(r, each, now)
			pods, queue = pods-taken, queue[1:]
			if taken == each && r.Claim().Decision.Settled() == decider.StageBudget {
				queue = append(queue, r)
			}
		}
	}
	return queue, pods
}

// grant offers a revision some pods, and returns how many it took. The budget pays only for those.
func (p *Pacer[R]) grant(r R, pods int32, now time.Time) int32 {
	claim := r.Claim()
	before := max(claim.Decision.Count, claim.Replicas)
	claim.Grant.UpTo = before + min(pods, claim.Decision.After(decider.StagePending)-before)
	p.decide(r, now)
	taken := max(0, claim.Grant.UpTo-before)
	p.budget.charge(claim.Follower, taken)
	p.turns++
	claim.Grant.turn = p.turns
	return taken
}
