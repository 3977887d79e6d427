package activator

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// defaultMemory is what the stock limit of 600 MiB leaves for requests.
	defaultMemory = 360 << 20
	// requestWeight is about what a request takes beside its headers and body: a stack and its connection's buffers.
	// On a pod it takes that much again.
	requestWeight = 32 << 10
	// headerWeight is the cost of one more entry in a header's map.
	headerWeight = 64
	// censusLasts bounds the cost of a flood: a census looks at every revision.
	censusLasts = 100 * time.Millisecond
)

var errOutOfMemory = refusal("the activator is full, and this revision has the most requests in it")

// memory shares what all requests may take between the revisions. Any one may use
// all that the others leave, and when it runs out, the one that has most pays.
type memory struct {
	limit int64
	pools func() []*pool
	used  atomic.Int64

	mu       sync.Mutex
	counted  time.Time
	heaviest *pool
	// users is the revisions that had requests then.
	users int64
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

func (m *memory) plentiful() bool { return m.used.Load() < m.limit/2 }

// makeRoom pays for a request that has just come in, with the newest waiting ones of the heaviest revision.
// If that has none waiting, the request itself is refused, unless its revision is within an equal share.
func (m *memory) makeRoom(e *exchange) {
	if m.used.Load() <= m.limit {
		return
	}
	heaviest, users := m.census()
	own := e.pool.weight.Load()
	if heaviest != nil && own < heaviest.weight.Load() && heaviest.evict(e.weight) {
		return
	}
	if own > m.limit/max(users, 1) {
		e.abort(errOutOfMemory)
	}
}

func (m *memory) census() (heaviest *pool, users int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.counted) >= censusLasts {
		m.counted, m.heaviest, m.users = time.Now(), nil, 0
		var most int64
		for _, p := range m.pools() {
			weight := p.weight.Load()
			m.users += min(weight, 1)
			if weight > most {
				m.heaviest, most = p, weight
			}
		}
	}
	return m.heaviest, m.users
}

func (p *pool) weigh(bytes int64) {
	p.weight.Add(bytes)
	p.memory.used.Add(bytes)
}

// evict refuses the newest waiting requests until the given bytes are free, and reports whether there were enough.
func (p *pool) evict(bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for bytes > 0 && p.waiting.Len() > 0 {
		e := waiter(p.waiting.Back())
		bytes -= e.weight
		p.refuse(e, errOutOfMemory)
	}
	return bytes <= 0
}

func (p *pool) growWhileWaiting(e *exchange, bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.place != nil {
		e.weight += bytes
		p.weigh(bytes)
	}
	return e.place != nil
}
