package activator

import (
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// defaultMemory is the bytes for requests if no limit is known. A weight is an estimate of memory, also in bytes.
	defaultMemory = 360 << 20
	// requestWeight estimates what a request takes beside its headers and body: a stack and its connection's buffers.
	// An idle upgraded connection takes about as much.
	requestWeight = 32 << 10
	// podWeight is what a request takes in addition while it is on a pod: a second connection, and a buffer for the response.
	podWeight = 48 << 10
	// headerWeight is the cost of one more entry in a header's map.
	headerWeight = 64
	// recountInterval limits how often the heaviest revision is searched for, since a search visits every revision.
	recountInterval = 100 * time.Millisecond
)

const errFull = refusal("the activator is full, and has no room for this request")

// resource is memory in bytes, or open files. Up to its ceiling, any request may have it.
// Above the ceiling lies a reserve for the short requests of revisions that have few.
type resource struct {
	ceiling, reserve int64
	// estimated is the sum of the requests' costs. correction is the last measurement minus the estimate at that time.
	estimated, correction atomic.Int64
}

// excess is how far the use is above the ceiling.
func (r *resource) excess() int64 { return r.estimated.Load() + r.correction.Load() - r.ceiling }

func (r *resource) full() bool { return r.excess() > 0 }

// admits reports whether a revision that holds the given amount may have more. Above the ceiling it may hold a quarter
// of what is left of the reserve. So however many revisions are flooded, room remains for one that holds less than they do.
func (r *resource) admits(held int64) bool {
	excess := r.excess()
	return excess <= 0 || 4*held <= r.reserve-excess
}

// memoryBudget shares the activator's memory and open files between the revisions. One revision may use all that the others leave.
type memoryBudget struct {
	memory, files resource
	pools         func() []*pool

	mu        sync.Mutex
	countedAt time.Time
	heaviest  *account
}

func newBudget(memory int64, pools func() []*pool) *memoryBudget {
	b := &memoryBudget{pools: pools}
	b.memory.ceiling, b.memory.reserve = memory, memory/7
	limit := unix.Rlimit{Cur: math.MaxInt32}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // It fails only for an unknown resource.
	files := int64(min(limit.Cur, math.MaxInt32))
	b.files.ceiling, b.files.reserve = files-files/20, files/20
	return b
}

// weightOf estimates the bytes that a request takes while it waits.
func weightOf(r *http.Request) int64 {
	weight := requestWeight + len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			weight += headerWeight + len(name) + len(value)
		}
	}
	if readsAhead(r, smallBody) {
		return int64(weight) + r.ContentLength
	}
	return int64(weight)
}

func (b *memoryBudget) underHalfUsed() bool { return b.memory.excess() < -b.memory.ceiling/2 }

func (b *memoryBudget) full() bool { return b.memory.full() || b.files.full() }

// admits reports whether a revision that has the given number of requests may have one more.
func (b *memoryBudget) admits(requests int) bool {
	return b.memory.admits(int64(requests)*(requestWeight+podWeight)) && b.files.admits(2*int64(requests))
}

// makeRoom decides on a new request while the budget is full. It first tries to evict the newest waiting requests of a heavier
// revision, then to use the reserve, and otherwise refuses the request. An upgrade may last for hours, so it never gets the reserve.
func (b *memoryBudget) makeRoom(e *exchange, r *http.Request) {
	if !b.full() {
		return
	}
	if heaviest := b.heaviestAccount(); heaviest != nil && e.pool.account.weight.Load() < heaviest.weight.Load() && heaviest.evict(e.weight+podWeight) {
		return
	}
	if wantsUpgrade(r) || !b.admits(e.pool.account.plainRequests()-1) {
		e.abort(errFull)
	}
}

// heaviestAccount returns the account of the revision whose requests take the most memory.
func (b *memoryBudget) heaviestAccount() *account {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.countedAt) >= recountInterval {
		b.countedAt, b.heaviest = time.Now(), nil
		var most int64
		for _, p := range b.pools() {
			if weight := p.account.weight.Load(); weight > most {
				b.heaviest, most = &p.account, weight
			}
		}
	}
	return b.heaviest
}
