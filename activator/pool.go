package activator

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swell/swell/activator/internal/slots"
	"github.com/swell/swell/collector"
)

// pool gives the requests of one revision their pods, first come first served.
type pool struct {
	meter    *collector.Meter
	link     *atomic.Pointer[Link]
	revision atomic.Pointer[Revision]
	metrics  revisionMetrics

	// mu guards the rest. Those parts that are also called from outside the pool have a pointer to it.
	mu          sync.Mutex
	closed      bool
	queue       requestQueue
	pods        podSet
	slots       *slots.Table
	negotiation slotNegotiation
	account     account
}

func newPool(a *Activator, revision Revision) *pool {
	p := &pool{meter: a.options.Meter, link: &a.link}
	p.revision.Store(&revision)
	p.pods = podSet{mu: &p.mu, queue: &p.queue, probe: a.prober(revision.Key), changed: p.rebalance, trustReady: a.options.Only != nil}
	p.account = account{mu: &p.mu, queue: &p.queue, budget: a.budget}
	p.negotiation.pool = p
	p.slots = slots.New(&p.negotiation)
	p.rebalance()
	return p
}

func (p *pool) update(revision Revision) {
	listed := revision.Pods.listings()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.revision.Store(&revision)
	p.pods.list(listed)
	p.rebalance()
	p.queue.refuseIf(p.hopeless)
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.pods.list(nil)
	p.rebalance()
	p.queue.refuseIf(p.hopeless)
}

// refresh is rebalance for a caller that does not hold the lock.
func (p *pool) refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rebalance()
}

// rebalance works out which pods are usable and hands them to the slot table, which dispatches the requests that now fit.
func (p *pool) rebalance() {
	revision, link, now := p.revision.Load(), p.link.Load(), time.Now()
	config := slots.Config{Key: revision.Key, Concurrency: revision.Concurrency, Activators: revision.Activators, Self: link.IP, HasBus: link.Announce != nil}
	config.Usable, config.Unusable = p.pods.selectUsable(revision.Pods.ServiceOnly, now)
	if p.pods.viaService() {
		config.BehindService = len(revision.Pods.Ready)
	}
	p.negotiation.link = link
	p.slots.Configure(config, now)
}

// hopeless returns why no pod will come for a request, or "" if one may.
func (p *pool) hopeless(e *exchange) refusal {
	switch {
	case p.closed:
		return errRemoved
	case p.revision.Load().Paused:
		return errPaused
	case e.ignored && !p.hasPod():
		return errIgnored
	}
	return ""
}

// hasPod reports whether a pod is ready in Kubernetes, or has passed our probe.
func (p *pool) hasPod() bool { return len(p.pods.usable) > 0 || len(p.revision.Load().Pods.Ready) > 0 }

// enter gives the request a slot or a place in the queue. Unless it fails, the caller must call leave.
func (p *pool) enter(e *exchange) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if why := p.hopeless(e); why != "" {
		return why
	}
	if p.queue.len() >= cmp.Or(e.revision.MaxQueued, maxQueued) {
		if !e.ignored {
			p.meter.CountRefused(e.revision.Key, e.revision.Deadline)
		}
		return refusal(fmt.Sprintf("%d requests already wait for this revision", p.queue.len()))
	}
	p.account.add(e)
	// While any request waits there is no free slot or no memory, so this one overtakes none.
	if !p.takeSlot(e, e.began) {
		p.queue.pushBack(e)
	}
	if !e.ignored {
		e.metered = p.meter.Begin(e.revision.Key, e.began, e.pod != nil)
		e.metered.SetDeadline(e.revision.Deadline)
		if !p.hasPod() {
			e.metered.CountColdStart()
		}
	}
	p.slots.RequestsChanged(e.began)
	return nil
}

// retry puts a request back at the head of the queue. With reprobe, its pod gets no request until it passes a probe again.
func (p *pool) retry(e *exchange, reprobe bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.pod.passed = e.pod.passed && !reprobe
	p.releaseSlot(e)
	p.queue.pushFront(e)
	e.metered.SetRunning(time.Now(), false)
	if why := p.hopeless(e); why != "" {
		p.queue.refuse(e, why)
	}
	p.rebalance()
	// The timer for max-queue-wait may have fired while the request was on its pod.
	if why := e.overdue(); why != "" && e.waits() {
		p.queue.refuse(e, why)
	}
}

// refuseIfWaiting leaves a request alone that has got its pod meanwhile.
func (p *pool) refuseIfWaiting(e *exchange, why refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.waits() {
		p.queue.refuse(e, why)
	}
}

// leave frees the request's slot or its place in the queue.
func (p *pool) leave(e *exchange) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	e.metered.End(now)
	p.account.remove(e)
	if e.waits() {
		p.queue.remove(e)
	}
	if e.pod != nil {
		p.releaseSlot(e)
	}
	p.slots.RequestsChanged(now)
}

// dispatch gives free slots to the requests that have waited longest. A request is tied to no pod before that.
func (p *pool) dispatch(now time.Time) {
	for p.queue.len() > 0 && p.account.canRunMore() {
		e := p.queue.first()
		if !p.takeSlot(e, now) {
			return
		}
		p.queue.remove(e)
		e.metered.SetRunning(now, true)
		close(e.granted)
	}
}

func (p *pool) takeSlot(e *exchange, now time.Time) bool {
	index, ok := p.slots.Take(now)
	if ok {
		e.pod = p.pods.usable[index]
		p.account.charge(podWeight, 1)
	}
	return ok
}

func (p *pool) releaseSlot(e *exchange) {
	e.pod.Release()
	p.account.charge(-podWeight, -1)
	p.pods.dropIfDone(e.pod)
	e.pod = nil
}
