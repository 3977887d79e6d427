package activator

import (
	"math"
	"slices"
)

// packUpTo is the concurrency up to which pods are filled one by one, as in Knative.
// Above it, sharing a pod slows its requests, so the least loaded one is chosen.
const packUpTo = 3

// shareSlots sets this activator's slots on the pods, and returns those where it has any.
//
// All activators sort the pods alike, lay their slots end to end and take one
// stretch each. One that is left with none borrows a slot, and the queue-proxy keeps the limit.
func shareSlots(pods []*pod, revision *Revision) []*pod {
	if revision.Concurrency == 0 || len(pods) == 0 {
		for _, pod := range pods {
			pod.slots = math.MaxInt
		}
		return pods
	}
	each := revision.Concurrency
	if pods[0].listing == service {
		each *= len(revision.Pods.Ready)
	}
	total, share := each*len(pods), revision.Share
	activators := max(share.Count, 1)
	from := total * share.Index / activators
	to := max(total*(share.Index+1)/activators, from+1)
	for i, pod := range pods {
		pod.slots = max(0, min(to, (i+1)*each)-max(from, i*each))
	}
	return slices.DeleteFunc(pods, func(pod *pod) bool { return pod.slots == 0 })
}

// choose returns a pod with a free slot, or nil.
func (p *pool) choose() *pod {
	concurrency := p.revision.Load().Concurrency
	pack := concurrency > 0 && concurrency <= packUpTo
	if !pack {
		p.turn++
	}
	var best *pod
	for i := range p.usable {
		pod := p.usable[(p.turn+i)%len(p.usable)]
		if pod.running >= pod.slots {
			continue
		}
		if pack || pod.running == 0 {
			return pod
		}
		if best == nil || pod.running < best.running {
			best = pod
		}
	}
	return best
}
