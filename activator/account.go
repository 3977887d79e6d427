package activator

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// account is what one revision's requests take from the memoryBudget. It can end requests to free memory.
//
// add, remove and canRunMore need the pool's lock, and charge needs none. The other methods take it.
type account struct {
	mu     *sync.Mutex
	queue  *requestQueue
	budget *memoryBudget
	// weight estimates the bytes that the requests take.
	weight atomic.Int64

	// requests counts the waiting and the running. upgraded counts those of them that have become connections, such as WebSockets.
	requests, upgraded int
	// arrivals has the requests in the order in which they came, so that the newest can be shed.
	arrivals list.List
}

func (a *account) add(e *exchange) {
	a.charge(e.weight, 1)
	e.arrival = a.arrivals.PushBack(e)
	a.requests++
}

func (a *account) remove(e *exchange) {
	a.charge(-e.weight, -1)
	a.arrivals.Remove(e.arrival)
	a.requests--
}

// load returns how many requests wait for a pod, and how many are on one.
func (a *account) load() (waiting, running int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.queue.len(), a.requests - a.queue.len()
}

func (a *account) charge(bytes, files int64) {
	a.weight.Add(bytes)
	a.budget.memory.estimated.Add(bytes)
	a.budget.files.estimated.Add(files)
}

// countUpgraded adds or removes upgraded connections. They are not charged podWeight, since they need no buffer for a response.
func (a *account) countUpgraded(change int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.upgraded += change
	a.charge(int64(-change*podWeight), 0)
}

// plainRequests leaves out upgraded connections, so that a revision's WebSockets do not shut out its short requests.
func (a *account) plainRequests() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.requests - a.upgraded
}

// canRunMore is false while the budget has no room for one more request on a pod. Waiting requests then start only as running ones end.
func (a *account) canRunMore() bool {
	running := a.requests - a.upgraded - a.queue.len()
	return running == 0 || a.budget.admits(running)
}

// evict refuses the newest waiting requests until the given bytes are free, and reports whether there were enough.
func (a *account) evict(bytes int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for bytes > 0 && a.queue.len() > 0 {
		e := a.queue.last()
		bytes -= e.weight
		a.queue.refuse(e, errFull)
	}
	return bytes <= 0
}

// growWhileWaiting charges more bytes to a request if it still waits, and reports whether it does.
func (a *account) growWhileWaiting(e *exchange, bytes int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if e.waits() {
		e.weight += bytes
		a.charge(bytes, 0)
	}
	return e.waits()
}

// endNewest ends the request that arrived last, and returns its weight, or 0 if there is no request.
func (a *account) endNewest() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.arrivals.Len() == 0 {
		return 0
	}
	e := exchangeAt(a.arrivals.Back())
	a.arrivals.Remove(e.arrival)
	if e.waits() {
		a.queue.refuse(e, errFull)
	} else {
		e.abort(errShed)
	}
	return e.weight
}
