package activator

import (
	"cmp"
	"container/list"
	"context"
	"fmt"
	"time"

	"github.com/swell/swell/collector"
)

const (
	// maxQueued is the requests that may wait for one revision, as in Knative.
	maxQueued = 10_000
	// retryAfter is in seconds.
	retryAfter = "1"
)

// refusal is why a request gets no pod. It has not been sent, so its client may try again.
type refusal string

func (r refusal) Error() string { return string(r) }

const errRemoved = refusal("the revision was deleted")

// ticket is a request's claim on a pool: a slot on a pod, or a place in the queue. The pool's lock guards it.
type ticket struct {
	metered collector.Request
	// ignored says that the request is no load.
	ignored bool
	weight  int64
	pod     *pod
	// place is in the queue while the request waits, and arrival in the list of all requests.
	place, arrival *list.Element
	// granted is closed when the ticket gets its pod. It is nil for a request that never waited.
	granted chan struct{}
}

// enter gives the request a slot or a place in the queue. Unless it fails, the caller must leave.
func (p *pool) enter(e *exchange) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if why := p.hopeless(e); why != "" {
		return why
	}
	if p.waiting.Len() >= cmp.Or(e.revision.MaxQueued, maxQueued) {
		return refusal(fmt.Sprintf("%d requests already wait for this revision", p.waiting.Len()))
	}
	p.charge(e.weight, 1)
	e.arrival = p.arrivals.PushBack(e)
	// While anyone waits there is no free slot or no memory, so this overtakes nobody.
	if pod := p.choose(); pod != nil {
		p.seat(e, pod, e.began)
	} else {
		e.place, e.granted = p.waiting.PushBack(e), make(chan struct{})
	}
	if !e.ignored {
		e.metered = p.options.Meter.Begin(e.revision.Key, e.began, e.pod != nil)
	}
	p.requests++
	p.stir(e.began)
	return nil
}

// await returns once the ticket has a pod, or why it gets none.
func (e *exchange) await() error {
	if e.granted != nil {
		select {
		case <-e.granted:
		case <-e.Done():
		}
	}
	return context.Cause(e)
}

// retry puts the ticket back at the head of the queue. With bench, its pod gets nothing more until it passes a probe.
func (p *pool) retry(e *exchange, bench bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.pod.passed = e.pod.passed && !bench
	p.release(e)
	e.place, e.granted = p.waiting.PushFront(e), make(chan struct{})
	e.metered.SetRunning(time.Now(), false)
	if why := p.hopeless(e); why != "" {
		p.refuse(e, why)
	}
	p.rebalance()
	// The timer for max-queue-wait may have fired while the request was on its pod.
	if why := e.overdue(); why != "" && e.place != nil {
		p.refuse(e, why)
	}
}

// reject refuses a request if it still waits.
func (p *pool) reject(e *exchange, why refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.place != nil {
		p.refuse(e, why)
	}
}

func (p *pool) refuse(e *exchange, why refusal) {
	p.dequeue(e)
	e.abort(why)
}

func (p *pool) leave(e *exchange) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	e.metered.End(now)
	p.charge(-e.weight, -1)
	p.arrivals.Remove(e.arrival)
	p.requests--
	if e.place != nil {
		p.dequeue(e)
	}
	if e.pod != nil {
		p.release(e)
	}
	p.stir(now)
}

func (p *pool) seat(e *exchange, pod *pod, now time.Time) {
	e.pod = pod
	p.charge(podWeight, 1)
	if pod.running++; pod.running > pod.own {
		pod.borrowed = now
	}
}

func (p *pool) release(e *exchange) {
	e.pod.running--
	p.charge(-podWeight, -1)
	p.dropIfDone(e.pod)
	e.pod = nil
}

// dispatch hands free slots to the longest waiting. A request is tied to no pod before that.
func (p *pool) dispatch(now time.Time) {
	for p.waiting.Len() > 0 && p.canSeat() {
		pod := p.choose()
		if pod == nil {
			return
		}
		e := waiter(p.waiting.Front())
		p.dequeue(e)
		p.seat(e, pod, now)
		e.metered.SetRunning(now, true)
		close(e.granted)
	}
}

func (p *pool) dequeue(e *exchange) {
	p.waiting.Remove(e.place)
	e.place = nil
}

func waiter(place *list.Element) *exchange {
	e, _ := place.Value.(*exchange)
	return e
}
