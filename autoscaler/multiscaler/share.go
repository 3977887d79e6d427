package multiscaler

import (
	"cmp"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// One pod in setAside goes to a revision without waiting requests, so that none starves.
const setAside = 4

// account settles a change of the count in force with the cluster's budget: a grant
// that has been carried out, a first pod, or another writer's change.
func (p *pacer) account(r *revision, count int32) {
	if count != r.target.Count {
		p.budget.refund(max(0, r.granted-r.target.Count))
		p.budget.charge(r, max(0, count-r.target.Count))
		r.granted = 0
	}
}

// share hands out what the cluster's budget has earned. Revisions with waiting requests go first.
func (m *Multiscaler) share(now time.Time) {
	p := &m.pacer
	if len(p.queued) == 0 {
		return
	}
	p.budget.advance(now, p.budget.all.Rate())
	if room := p.budget.room(); room >= p.budget.step() {
		urgent, others := p.queues()
		var aside int32
		if len(urgent) > 0 && len(others) > 0 {
			p.owed += int64(room)
			aside, p.owed = int32(p.owed/setAside), p.owed%setAside
		}
		urgent, room = m.deal(urgent, room-aside, now)
		_, room = m.deal(others, room+aside, now)
		m.deal(urgent, room, now)
	}
	if len(p.queued) > 0 {
		p.wakeAt(p.budget.due())
	}
}

// queues returns the revisions with waiting requests and the others. In each, whoever was served longest ago is first.
func (p *pacer) queues() (urgent, others []*revision) {
	for r := range p.queued {
		// With no pod ready, the requests that Knative's activator reports are all waiting.
		if load := r.status.Load; load.Waiting > 0 || load.Running > 0 && r.target.Ready == 0 {
			urgent = append(urgent, r)
		} else {
			others = append(others, r)
		}
	}
	for _, queue := range [][]*revision{urgent, others} {
		slices.SortFunc(queue, func(a, b *revision) int {
			return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name))
		})
	}
	return urgent, others
}

// deal gives pods in equal shares, and returns the revisions that want more and the pods left over.
func (m *Multiscaler) deal(queue []*revision, pods int32, now time.Time) ([]*revision, int32) {
	for len(queue) > 0 && pods > 0 {
		each := max(1, pods/int32(len(queue)))
		for range min(int32(len(queue)), pods) {
			r := queue[0]
			taken := m.grant(r, each, now)
			pods, queue = pods-taken, queue[1:]
			if taken == each && r.status.Settled() == decider.StageBudget {
				queue = append(queue, r)
			}
		}
	}
	return queue, pods
}

// grant charges only for what the revision still wants.
func (m *Multiscaler) grant(r *revision, pods int32, now time.Time) int32 {
	before := max(r.status.Count, r.target.Count)
	r.granted = before + min(pods, r.status.After(decider.StagePending)-before)
	m.decide(r, r.decider.React, now)
	taken := max(0, r.granted-before)
	m.pacer.budget.charge(r, taken)
	m.pacer.turns++
	r.turn = m.pacer.turns
	return taken
}
