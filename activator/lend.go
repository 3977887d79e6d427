package activator

import (
	"slices"
	"time"
)

const (
	// seniority is how much longer another activator's oldest request must have waited than ours, for us to give way.
	// It is more than the age of what we know of theirs.
	seniority = 50 * time.Millisecond
	// loanLasts is how long a borrowed slot is kept after its last use, if nobody asks for it.
	loanLasts = time.Second
)

// loan is this activator's hold on one pod's slots.
//
// A slot is ours from when our claim to it comes back from NATS with no other claim ahead of it, until we
// stop claiming it. Activators on one server hear the claims in one order, so no two have the same slot.
// Across servers two may, until their next claims, and the queue-proxy keeps the limit.
type loan struct {
	// slots is the requests that we may have on the pod, and claim what we want the others to leave us.
	slots, claim int
	// told is the claim in our last message, and asked what of it we have not given up since.
	told, asked int
	// borrowed is when we last used more than our own.
	borrowed time.Time
}

// takeShares goes by a share that needs no agreement.
func (p *pool) takeShares(share func(*pod) int) {
	member := p.isMember()
	for _, pod := range p.usable {
		pod.slots, pod.claim = share(pod), pod.running
		if member {
			pod.claim = max(pod.slots, pod.running)
		}
	}
}

// left is the slots of a pod that the others do not claim. Until all have spoken, it is at most our own.
func (p *pool) left(pod *pod, allHeard bool) int {
	left := p.revision.Load().Concurrency
	for _, other := range p.talk.peers {
		left -= int(other.Slots[pod.address])
	}
	if !allHeard {
		left = min(left, pod.own)
	}
	return max(left, 0)
}

// confirm takes what we asked for, as far as no claim came first.
func (p *pool) confirm(now time.Time) {
	if !p.agreed(now) {
		return
	}
	allHeard := p.allHeard()
	for _, pod := range p.usable {
		pod.slots = min(pod.asked, p.left(pod, allHeard))
	}
	p.dispatch(now)
}

// seniors returns the activators whose requests go before ours.
func (p *pool) seniors(now time.Time) (seniors []*peer, waiting int) {
	for _, other := range p.talk.peers {
		if other.waits(now) && (p.waiting.Len() == 0 || other.heard.Add(seniority-other.Waited).Before(waiter(p.waiting.Front()).began)) {
			seniors, waiting = append(seniors, other), waiting+int(other.Waiting)
		}
	}
	return seniors, waiting
}

// bid is one pod's part in a round of claiming.
type bid struct {
	*pod
	// before is the last claim, and most what the others leave.
	before, most int
	// contested says that a senior could use the pod.
	contested bool
}

// claimSlots decides our claims: the slots in use, enough for those who wait here, and then our
// own share and what we have borrowed lately. First of all, it leaves enough for the seniors.
func (p *pool) claimSlots(now time.Time) {
	seniors, owed := p.seniors(now)
	allHeard, spare := p.allHeard(), -owed
	bids := make([]bid, len(p.usable))
	for i, pod := range p.usable {
		bids[i] = bid{pod: pod, before: pod.claim, most: max(p.left(pod, allHeard), pod.slots, pod.running)}
		if bids[i].contested = slices.ContainsFunc(seniors, func(other *peer) bool { _, reaches := other.Slots[pod.address]; return reaches }); bids[i].contested {
			spare += bids[i].most - pod.running
		}
		pod.claim = pod.running
	}
	raise := func(b *bid, to int) int {
		more := max(0, min(to, b.most)-b.claim)
		if b.contested {
			more = min(more, max(spare, 0))
			spare -= more
		}
		b.claim += more
		return more
	}

	need := p.waiting.Len()
	for i := range bids {
		need -= raise(&bids[i], min(bids[i].before, bids[i].claim+need))
	}
	for i := range bids {
		need -= raise(&bids[i], bids[i].claim+need)
	}
	calm := !p.othersWait(now)
	for i := range bids {
		b := &bids[i]
		if now.Sub(b.borrowed) < loanLasts {
			raise(b, b.before)
		}
		if raise(b, min(b.own, b.before)); calm {
			raise(b, b.own)
		}
		b.slots, b.asked = min(b.slots, b.claim), min(b.asked, b.claim)
	}
}
