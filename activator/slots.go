package activator

import (
	"math"
	"slices"
)

// packUpTo is the concurrency up to which pods are filled one by one, as in Knative.
// Above it, sharing a pod slows its requests, so the least loaded one is chosen.
const packUpTo = 3

// shareSlots sets this activator's own and fixed slots on the pods.
//
// All activators sort the pods alike, lay their slots end to end and own one stretch each. The fixed share
// is for when they cannot talk: one that owns nothing then takes a slot twice, and the queue-proxy keeps the limit.
// An activator that is not among them gets only stray requests, and may send those anywhere.
func shareSlots(pods []*pod, revision *Revision, self string) {
	if revision.Concurrency == 0 || len(pods) == 0 {
		for _, pod := range pods {
			pod.own, pod.fixed = math.MaxInt, math.MaxInt
		}
		return
	}
	each := revision.Concurrency
	if pods[0].listing == service {
		each *= len(revision.Pods.Ready)
	}
	total := each * len(pods)
	from, to := 0, total
	if index := slices.Index(revision.Activators, self); index >= 0 {
		from, to = total*index/len(revision.Activators), total*(index+1)/len(revision.Activators)
	}
	for i, pod := range pods {
		within := func(to int) int { return max(0, min(to, (i+1)*each)-max(from, i*each)) }
		pod.own, pod.fixed = within(to), within(max(to, from+1))
	}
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
