package collector

import (
	"sync"
	"time"
)

// Meter counts the requests that pass through an activator. It is safe for
// concurrent use. It reads no clock, except in Run.
type Meter struct {
	wake chan struct{}

	mu     sync.Mutex
	source *Source
	// now is the latest time seen. Callers race for the lock, so theirs may be earlier.
	now    time.Time
	gauges map[Key]*gauge
	parts  [parts][]*gauge
	// urgent are the gauges with a report due before the regular one, and due is the time of the first.
	urgent []*gauge
	due    time.Time
	// hurried is when the last urgent batch was made.
	hurried time.Time
}

// gauge is the state of one revision that has had requests lately.
type gauge struct {
	report           Report
	running, waiting int
	changed          time.Time
	active           time.Time
	part             int
	// Time gathers here between batches, so that the totals round once a batch and not once a request.
	ran, waited, served time.Duration

	urgency
}

// NewMeter returns a meter that reports under the given source name.
func NewMeter(source string, now time.Time) *Meter {
	return &Meter{
		wake:   make(chan struct{}, 1),
		source: NewSource(source, Activator, now),
		now:    now,
		gauges: map[Key]*gauge{},
	}
}

// Request is one metered request. Its methods are for one goroutine, and End must be the last. The zero value counts nothing.
type Request struct {
	meter   *Meter
	gauge   *gauge
	running bool
	started time.Time
}

// Begin counts a request that either runs at once or has to wait for a slot.
func (m *Meter) Begin(key Key, now time.Time, running bool) Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = m.advance(now)
	g := m.gauges[key]
	if g == nil {
		g = &gauge{report: Report{Key: key, Since: m.source.Elapsed(now)}, changed: now}
		m.gauges[key] = g
		m.assign(g)
	}
	g.report.Arrivals++
	if running {
		g.change(now, 1, 0)
	} else {
		g.change(now, 0, 1)
	}
	m.hurry(g)
	return Request{meter: m, gauge: g, running: running, started: now}
}

// SetRunning moves the request to a pod, or back into the queue.
func (r *Request) SetRunning(now time.Time, running bool) {
	if running == r.running || r.meter == nil {
		return
	}
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	r.running, r.started = running, r.meter.advance(now)
	if running {
		r.gauge.change(r.started, 1, -1)
	} else {
		r.gauge.change(r.started, -1, 1)
		r.meter.hurry(r.gauge)
	}
}

// End stops counting the request. One that ends while it waits is no completion.
func (r *Request) End(now time.Time) {
	if r.meter == nil {
		return
	}
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	now = r.meter.advance(now)
	if !r.running {
		r.gauge.change(now, 0, -1)
		return
	}
	r.gauge.change(now, -1, 0)
	r.gauge.report.Completions++
	r.gauge.served += now.Sub(r.started)
}

// Regular returns the batch that is due every Interval: every revision with requests in the last Linger.
func (m *Meter) Regular(now time.Time) Batch { return m.regular(now, 0) }

// regular keeps parts 1 to sent off the wire, except for reports that are urgent or a revision's last.
func (m *Meter) regular(now time.Time, sent int) Batch {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = m.advance(now)
	reports, next, local := make([]Report, len(m.gauges)), 0, 0
	var kept float64
	if len(m.gauges) > partSize {
		kept = fading
	}
	for key, g := range m.gauges {
		ends := now.Sub(g.active) >= Linger && g.present() == 0
		if g.part > 0 && g.part <= sent && g.due.IsZero() && !ends {
			local++
			reports[len(reports)-local] = g.read(now)
		} else {
			reports[next] = g.read(now)
			next++
		}
		if g.due.IsZero() {
			g.usual = max(g.report.Peak, g.usual*kept)
		}
		g.reportedQueue, g.report.Peak = g.waiting > 0, g.present()
		if ends {
			delete(m.gauges, key)
			m.unassign(g)
		}
	}
	m.reschedule()
	batch := m.source.Batch(now, reports)
	batch.local = local
	return batch
}

func (m *Meter) advance(now time.Time) time.Time {
	if now.After(m.now) {
		m.now = now
	}
	return m.now
}

func (g *gauge) change(now time.Time, running, waiting int) {
	passed := now.Sub(g.changed)
	g.ran += passed * time.Duration(g.running)
	g.waited += passed * time.Duration(g.waiting)
	g.changed = now
	if g.running+g.waiting > 0 || running+waiting > 0 {
		g.active = now
	}
	g.running += running
	g.waiting += waiting
	g.report.Peak = max(g.report.Peak, g.present())
}

func (g *gauge) read(now time.Time) Report {
	report := g.peek(now)
	g.reported(now)
	return report
}

// peek is read with no effect on what counts as urgent.
func (g *gauge) peek(now time.Time) Report {
	g.change(now, 0, 0)
	r := &g.report
	r.RunningSeconds += g.ran.Seconds()
	r.WaitingSeconds += g.waited.Seconds()
	r.ServiceSeconds += g.served.Seconds()
	g.ran, g.waited, g.served = 0, 0, 0
	r.Running, r.Waiting = float64(g.running), float64(g.waiting)
	return *r
}

func (g *gauge) present() float64 { return float64(g.running + g.waiting) }
