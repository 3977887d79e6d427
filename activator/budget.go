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
	// defaultMemory is for requests where no limit is known.
	defaultMemory = 360 << 20
	// requestWeight estimates what a request takes beside its headers and body: a stack and its connection's buffers.
	// An idle upgraded connection takes about as much.
	requestWeight = 32 << 10
	// podWeight is what a request takes on top while it is on a pod: a second connection, and a buffer for the response.
	podWeight = 48 << 10
	// headerWeight is the cost of one more entry in a header's map.
	headerWeight = 64
	// censusLasts bounds the cost of a flood: a census looks at every revision.
	censusLasts = 100 * time.Millisecond
)

const errFull = refusal("the activator is full, and has no room for this request")

// resource is memory in bytes, or open files. Up to its ceiling, any request may have it.
// Above the ceiling lies a reserve for the short requests of revisions that have few.
type resource struct {
	ceiling, reserve int64
	// estimated is the sum of the requests' costs, and correction what the last measurement differed from it by.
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

// budget shares the activator's memory and open files between the revisions. Any one may use all that the others leave.
type budget struct {
	memory, files resource
	pools         func() []*pool

	mu       sync.Mutex
	counted  time.Time
	heaviest *pool
}

func newBudget(memory int64, pools func() []*pool) *budget {
	b := &budget{pools: pools}
	b.memory.ceiling, b.memory.reserve = memory, memory/7
	limit := unix.Rlimit{Cur: math.MaxInt32}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // It fails only for an unknown resource.
	files := int64(min(limit.Cur, math.MaxInt32))
	b.files.ceiling, b.files.reserve = files-files/20, files/20
	return b
}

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

func (b *budget) plentiful() bool { return b.memory.excess() < -b.memory.ceiling/2 }

func (b *budget) full() bool { return b.memory.full() || b.files.full() }

// admits reports whether a revision that has the given number of requests may have one more.
func (b *budget) admits(requests int) bool {
	return b.memory.admits(int64(requests)*(requestWeight+podWeight)) && b.files.admits(2*int64(requests))
}

// makeRoom pays for a request that has just come in with the newest waiting ones of the heaviest revision,
// or else from the reserve. If neither is possible, the request is refused. An upgrade is never short, and gets no reserve.
func (b *budget) makeRoom(e *exchange, r *http.Request) {
	if !b.full() {
		return
	}
	if heaviest := b.census(); heaviest != nil && e.pool.weight.Load() < heaviest.weight.Load() && heaviest.evict(e.weight+podWeight) {
		return
	}
	if wantsUpgrade(r) || !b.admits(e.pool.plainRequests()-1) {
		e.abort(errFull)
	}
}

// census returns the revision whose requests take the most memory.
func (b *budget) census() *pool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.counted) >= censusLasts {
		b.counted, b.heaviest = time.Now(), nil
		var most int64
		for _, p := range b.pools() {
			if weight := p.weight.Load(); weight > most {
				b.heaviest, most = p, weight
			}
		}
	}
	return b.heaviest
}

func (p *pool) charge(bytes, files int64) {
	p.weight.Add(bytes)
	p.budget.memory.estimated.Add(bytes)
	p.budget.files.estimated.Add(files)
}

// countUpgraded follows the start or the end of upgraded connections, which need no buffer for a response.
func (p *pool) countUpgraded(change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.upgraded += change
	p.charge(int64(-change*podWeight), 0)
}

// plainRequests leaves out upgraded connections, so that a revision's WebSockets do not shut out its short requests.
func (p *pool) plainRequests() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests - p.upgraded
}

// canSeat is false while one more request on a pod would take too much. The waiting ones then go as running ones end.
func (p *pool) canSeat() bool {
	running := p.requests - p.upgraded - p.waiting.Len()
	return running == 0 || p.budget.admits(running)
}

// evict refuses the newest waiting requests until the given bytes are free, and reports whether there were enough.
func (p *pool) evict(bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for bytes > 0 && p.waiting.Len() > 0 {
		e := waiter(p.waiting.Back())
		bytes -= e.weight
		p.refuse(e, errFull)
	}
	return bytes <= 0
}

func (p *pool) growWhileWaiting(e *exchange, bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.place != nil {
		e.weight += bytes
		p.charge(bytes, 0)
	}
	return e.place != nil
}
