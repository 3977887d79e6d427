package activator

import (
	"cmp"
	"container/list"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/swell/swell/collector"
)

// pool is one revision's pods and the requests that wait for them.
type pool struct {
	meter *collector.Meter
	probe prober
	// trustReady skips the probe of a pod that is listed as ready.
	trustReady bool
	revision   atomic.Pointer[Revision]

	mu sync.Mutex
	// pods holds those that are listed, and others while requests still run on them.
	pods map[string]*pod
	// usable are the pods on which this activator has slots, by address.
	usable []*pod
	// turn rotates the choice among equally loaded pods.
	turn    int
	waiting list.List
	closed  bool
}

type listing int

const (
	unlisted listing = iota
	starting
	ready
	// service stands for all the ready pods, behind one address.
	service
)

type pod struct {
	address string
	listing listing
	// passed says that the pod has passed a probe and no dial has failed since.
	passed bool
	// meshed says that its last probe failed as it would behind a mesh.
	meshed bool
	// stopProbe is set while it is being probed.
	stopProbe context.CancelFunc
	// slots is this activator's share of the pod.
	slots, running int
}

func newPool(revision Revision, meter *collector.Meter, probe prober, trustReady bool) *pool {
	p := &pool{meter: meter, probe: probe, trustReady: trustReady, pods: map[string]*pod{}}
	p.revision.Store(&revision)
	return p
}

func (p *pool) update(revision Revision) {
	listed := map[string]listing{}
	for _, address := range revision.Pods.Starting {
		listed[address] = starting
	}
	for _, address := range revision.Pods.Ready {
		listed[address] = ready
	}
	if revision.Pods.Service != "" && len(revision.Pods.Ready) > 0 {
		listed[revision.Pods.Service] = service
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.revision.Store(&revision)
	for address := range listed {
		if p.pods[address] == nil {
			p.pods[address] = &pod{address: address}
		}
	}
	for address, pod := range p.pods {
		was := pod.listing
		pod.listing = listed[address]
		switch {
		case pod.listing == was:
		case pod.listing != ready:
			pod.passed, pod.meshed = false, false
		case p.trustReady:
			pod.passed = true
		}
		p.dropIfDone(pod)
	}
	p.rebalance()
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, pod := range p.pods {
		pod.listing = unlisted
		p.dropIfDone(pod)
	}
	p.rebalance()
	for p.waiting.Len() > 0 {
		close(p.dequeue().granted)
	}
}

func (p *pool) running(address string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pod := p.pods[address]; pod != nil {
		return pod.running
	}
	return 0
}

// rebalance follows any change of the pods: it starts and stops probes, shares out the slots and serves the queue.
func (p *pool) rebalance() {
	direct, meshed := false, false
	for _, pod := range p.pods {
		direct = direct || pod.passed && pod.listing != service
		meshed = meshed || pod.meshed && pod.listing == ready
	}
	p.usable = p.usable[:0]
	for _, pod := range p.pods {
		wanted := pod.listing != unlisted && (pod.listing != service || meshed && !direct)
		p.setProbing(pod, wanted && !pod.passed)
		if wanted && pod.passed {
			p.usable = append(p.usable, pod)
		}
	}
	slices.SortFunc(p.usable, func(a, b *pod) int { return cmp.Compare(a.address, b.address) })
	p.usable = shareSlots(p.usable, p.revision.Load())
	p.dispatch()
}

func (p *pool) dropIfDone(pod *pod) {
	if pod.listing == unlisted && pod.running == 0 {
		p.setProbing(pod, false)
		delete(p.pods, pod.address)
	}
}
