package activator

import (
	"container/list"
	"context"

	"github.com/swell/swell/collector"
)

const (
	// maxQueued is how many requests may wait for one revision by default, as in Knative.
	maxQueued = 10_000
	// retryAfter is the Retry-After header of a refusal, in seconds.
	retryAfter = "1"
)

// refusal is why a request gets no pod. The request has not been sent, so its client may try again.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errRemoved = refusal("the revision was deleted")
	errPaused  = refusal("the revision is paused at zero pods")
	errIgnored = refusal("the revision has no pod ready, and ignore-paths lets this request start none")
)

// ticket is what a request has in its pool: a slot on a pod, or a place in the queue. The pool's lock guards it.
type ticket struct {
	metered collector.Request
	// ignored says that the request does not count as load.
	ignored bool
	// weight estimates the bytes that the request takes while it waits.
	weight int64
	pod    *pod
	// place is in the queue while the request waits. arrival is in the account's list of all requests.
	place, arrival *list.Element
	// granted is closed when the request gets its pod. It is nil for a request that never waited.
	granted chan struct{}
}

func (t *ticket) waits() bool { return t.place != nil }

// await blocks until the request has a pod, or returns why it gets none.
func (e *exchange) await() error {
	if e.granted != nil {
		select {
		case <-e.granted:
		case <-e.Done():
		}
	}
	return context.Cause(e)
}

// requestQueue is the requests that wait for a pod, in order. The pool's lock guards it.
type requestQueue struct {
	waiting list.List
}

func (q *requestQueue) len() int { return q.waiting.Len() }

func (q *requestQueue) first() *exchange { return exchangeAt(q.waiting.Front()) }

func (q *requestQueue) last() *exchange { return exchangeAt(q.waiting.Back()) }

func (q *requestQueue) pushBack(e *exchange) {
	e.place, e.granted = q.waiting.PushBack(e), make(chan struct{})
}

func (q *requestQueue) pushFront(e *exchange) {
	e.place, e.granted = q.waiting.PushFront(e), make(chan struct{})
}

func (q *requestQueue) remove(e *exchange) {
	q.waiting.Remove(e.place)
	e.place = nil
}

func (q *requestQueue) refuse(e *exchange, why refusal) {
	q.remove(e)
	e.abort(why)
}

// refuseIf refuses each waiting request for which reason does not return "".
func (q *requestQueue) refuseIf(reason func(*exchange) refusal) {
	for place := q.waiting.Front(); place != nil; {
		e := exchangeAt(place)
		place = place.Next()
		if why := reason(e); why != "" {
			q.refuse(e, why)
		}
	}
}

func exchangeAt(place *list.Element) *exchange {
	e, _ := place.Value.(*exchange)
	return e
}
