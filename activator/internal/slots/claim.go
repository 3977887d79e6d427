package slots

import (
	"slices"
	"time"
)

const (
	// seniority is how much longer another activator's oldest request must have waited than ours, for us to give way.
	// It exceeds urgentInterval, the usual age of what we know of the other's queue.
	seniority = 50 * time.Millisecond
	// keepBorrowed is how long a borrowed slot is kept after its last use, if nobody asks for it.
	keepBorrowed = time.Second
)

// holding is how many of one pod's slots this activator has and wants.
type holding struct {
	// limit is the requests that we may have on the pod. claim is the slots that we want the others to leave us.
	limit, claim int
	// sent is the claim in our last message. pending is the part of it that we have not given up since.
	sent, pending int
	// lastBorrowed is when we last used more than our own share.
	lastBorrowed time.Time
}

// useShares sets each pod's limit to a share that needs no agreement.
func (t *Table) useShares(share func(*Pod) int) {
	member := t.config.isMember()
	for _, pod := range t.config.Usable {
		pod.limit, pod.claim = share(pod), pod.running
		if member {
			pod.claim = max(pod.limit, pod.running)
		}
	}
}

// unclaimed is the slots of a pod that no other activator claims. Until all have been heard, it is at most our own share.
func (t *Table) unclaimed(pod *Pod, allHeard bool) int {
	left := t.config.Concurrency
	for _, other := range t.peers {
		left -= int(other.Slots[pod.Address])
	}
	if !allHeard {
		left = min(left, pod.own)
	}
	return max(left, 0)
}

// confirmClaims takes the slots of the message that has just come back, except those that another activator claimed first.
func (t *Table) confirmClaims(now time.Time) {
	if !t.allTakePart(now) {
		return
	}
	allHeard := t.allHeard()
	for _, pod := range t.config.Usable {
		pod.limit = min(pod.pending, t.unclaimed(pod, allHeard))
	}
	t.host.Dispatch(now)
}

// seniors returns the activators whose waiting requests go before ours, and the number of those requests.
func (t *Table) seniors(ours Demand, now time.Time) (seniors []*peer, waiting int) {
	for _, other := range t.peers {
		if other.waits(now) && (ours.Waiting == 0 || other.heardAt.Add(seniority-other.Waited).Before(ours.WaitingSince)) {
			seniors, waiting = append(seniors, other), waiting+int(other.Waiting)
		}
	}
	return seniors, waiting
}

// bid is one pod while its claim is being chosen.
type bid struct {
	*Pod
	// previous is the claim before this choice. available is the most that we could claim.
	previous, available int
	// contested says that a senior activator could use the pod.
	contested bool
}

// chooseClaims sets each pod's claim. It always claims the slots in use, and leaves enough of the rest for the seniors' requests.
// Then it claims, in this order: slots for our waiting requests, slots that we have borrowed lately, and our own share.
func (t *Table) chooseClaims(now time.Time) {
	demand := t.host.Demand()
	seniors, owed := t.seniors(demand, now)
	// surplus is the free slots of contested pods that the seniors do not need.
	allHeard, surplus := t.allHeard(), -owed
	bids := make([]bid, len(t.config.Usable))
	for i, pod := range t.config.Usable {
		contested := slices.ContainsFunc(seniors, func(other *peer) bool { _, reaches := other.Slots[pod.Address]; return reaches })
		bids[i] = bid{Pod: pod, previous: pod.claim, available: max(t.unclaimed(pod, allHeard), pod.limit, pod.running), contested: contested}
		if contested {
			surplus += bids[i].available - pod.running
		}
		pod.claim = pod.running
	}
	raise := func(b *bid, to int) (added int) {
		added = max(0, min(to, b.available)-b.claim)
		if b.contested {
			added = min(added, max(surplus, 0))
			surplus -= added
		}
		b.claim += added
		return added
	}

	// Slots that we claim already come first, since a new claim has to wait for its echo.
	need := demand.Waiting
	for i := range bids {
		need -= raise(&bids[i], min(bids[i].previous, bids[i].claim+need))
	}
	for i := range bids {
		need -= raise(&bids[i], bids[i].claim+need)
	}
	othersWait := t.othersWait(now)
	for i := range bids {
		b := &bids[i]
		if now.Sub(b.lastBorrowed) < keepBorrowed {
			raise(b, b.previous)
		}
		// We take back the rest of our own share only when no other activator needs slots.
		if raise(b, min(b.own, b.previous)); !othersWait {
			raise(b, b.own)
		}
		b.limit, b.pending = min(b.limit, b.claim), min(b.pending, b.claim)
	}
}
