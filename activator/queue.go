package activator

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/swell/swell/collector"
)

// maxWaiting is the requests that may wait for one revision, as in Knative.
const maxWaiting = 10_000

var (
	errQueueFull = fmt.Errorf("%d requests already wait for this revision", maxWaiting)
	errRemoved   = errors.New("the revision was deleted")
)

// ticket is a request's claim on a pool: a slot on a pod, or a place in the queue. The pool's lock guards it.
type ticket struct {
	metered collector.Request
	pod     *pod
	place   *list.Element
	// granted is closed when the ticket leaves the queue. It is nil for a request that never waited.
	granted chan struct{}
}

// enter gives the request a slot or a place in the queue. Unless it fails, the caller must leave.
func (p *pool) enter(t *ticket) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return errRemoved
	case p.waiting.Len() >= maxWaiting:
		return errQueueFull
	}
	// While anyone waits there is no free slot, so this overtakes nobody.
	if t.pod = p.choose(); t.pod != nil {
		t.pod.running++
	} else {
		t.place, t.granted = p.waiting.PushBack(t), make(chan struct{})
	}
	t.metered = p.meter.Begin(p.revision.Load().Key, time.Now(), t.pod != nil)
	return nil
}

// await returns once the ticket has a pod.
func (p *pool) await(ctx context.Context, t *ticket) error {
	if t.granted != nil {
		select {
		case <-t.granted:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if t.pod == nil {
		return errRemoved
	}
	return nil
}

// retry benches the ticket's pod until it passes a probe, and puts the ticket at the head of the queue.
func (p *pool) retry(t *ticket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.pod.passed = false
	p.release(t)
	if p.closed {
		return
	}
	t.place, t.granted = p.waiting.PushFront(t), make(chan struct{})
	t.metered.SetRunning(time.Now(), false)
	p.rebalance()
}

func (p *pool) leave(t *ticket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.metered.End(time.Now())
	if t.place != nil {
		p.waiting.Remove(t.place)
	}
	if t.pod != nil {
		p.release(t)
		p.dispatch()
	}
}

func (p *pool) release(t *ticket) {
	t.pod.running--
	p.dropIfDone(t.pod)
	t.pod = nil
}

// dispatch hands free slots to the longest waiting. A request is tied to no pod before that.
func (p *pool) dispatch() {
	for p.waiting.Len() > 0 {
		pod := p.choose()
		if pod == nil {
			return
		}
		t := p.dequeue()
		t.pod = pod
		pod.running++
		t.metered.SetRunning(time.Now(), true)
		close(t.granted)
	}
}

func (p *pool) dequeue() *ticket {
	t, _ := p.waiting.Remove(p.waiting.Front()).(*ticket)
	t.place = nil
	return t
}
