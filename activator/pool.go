package activator

import (
	"cmp"
	"container/list"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// pool is one revision's pods and the requests that wait for them.
type pool struct {
	options  *Options
	budget   *budget
	link     *atomic.Pointer[Link]
	probe    prober
	revision atomic.Pointer[Revision]
	// weight is the bytes that its requests take.
	weight   atomic.Int64
	measured atomic.Pointer[measured]
	series   seriesCache

	mu sync.Mutex
	// pods holds those that are listed, and others while requests still run on them.
	pods map[string]*pod
	// usable are the pods that may get requests, by address.
	usable []*pod
	// turn rotates the choice among equally loaded pods.
	turn    int
	waiting list.List
	// requests counts the waiting and the running, and upgraded those of them that have become connections.
	requests, upgraded int
	// arrivals has the requests in the order in which they came, for shedding the newest.
	arrivals list.List
	closed   bool
	// lendable says that slots are agreed on with other activators.
	lendable bool
	talk     talk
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
	// retired is until when it gets no requests, since it is about to be deleted.
	retired time.Time
	running int
	// own and fixed are this activator's shares of its slots.
	own, fixed int
	loan
}

func newPool(a *Activator, revision Revision) *pool {
	p := &pool{options: &a.options, budget: a.budget, link: &a.link, probe: a.probeQueueProxy, pods: map[string]*pod{}}
	if a.options.Only != nil {
		p.probe = probeListener
	}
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
		case p.options.Only != nil:
			pod.passed = true
		}
		p.dropIfDone(pod)
	}
	p.rebalance()
	p.refuseHopeless()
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
	p.refuseHopeless()
}

func (p *pool) running(address string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pod := p.pods[address]; pod != nil {
		return pod.running
	}
	return 0
}

// load returns how many requests wait for a pod, and how many are on one.
func (p *pool) load() (waiting, running int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waiting.Len(), p.requests - p.waiting.Len()
}

// rebalance follows any change of the pods: it starts and stops probes, shares out the slots and serves the queue.
func (p *pool) rebalance() {
	revision, now := p.revision.Load(), time.Now()
	direct, meshed := false, revision.Pods.ServiceOnly
	for _, pod := range p.pods {
		direct = direct || pod.passed && pod.listing != service
		meshed = meshed || pod.meshed && pod.listing == ready
	}
	p.usable = p.usable[:0]
	for _, pod := range p.pods {
		wanted := pod.listing != unlisted && !revision.Pods.ServiceOnly
		if pod.listing == service {
			wanted = meshed && !direct
		}
		p.setProbing(pod, wanted && !pod.passed)
		if wanted && pod.passed {
			p.usable = append(p.usable, pod)
		}
	}
	slices.SortFunc(p.usable, byAddress)
	p.usable = withoutRetired(p.usable, now)
	// The others may take a pod's slots as soon as we stop claiming them.
	for _, pod := range p.pods {
		if _, found := slices.BinarySearchFunc(p.usable, pod, byAddress); !found {
			pod.loan = loan{}
		}
	}
	shareSlots(p.usable, revision, p.link.Load().IP)
	p.negotiate(now)
}

func (p *pool) refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rebalance()
}

func (p *pool) viaService() bool { return len(p.usable) > 0 && p.usable[0].listing == service }

func byAddress(a, b *pod) int { return cmp.Compare(a.address, b.address) }

func (p *pool) dropIfDone(pod *pod) {
	if pod.listing == unlisted && pod.running == 0 {
		p.setProbing(pod, false)
		delete(p.pods, pod.address)
	}
}
