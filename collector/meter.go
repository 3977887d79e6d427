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
	// now is the latest time that any caller has given. Callers race for the lock, so their times may arrive out of order.
	now      time.Time
	counters map[Key]*counter
	parts    [parts][]*counter
	// urgent are the counters with a report due before the next regular batch. due is the time of the earliest.
	urgent []*counter
	due    time.Time
	// lastUrgent is when the last urgent batch was made.
	lastUrgent time.Time
}

// counter holds the load of one revision that has had requests lately.
type counter struct {
	report           Report
	running, waiting int
	changedAt        time.Time
	lastActive       time.Time
	part             int
	// These durations are added to the report once per batch, so that its floats are not rounded once per request.
	ran, waited, served time.Duration
	// timings are up to date. report.Timings is a copy of them, or nil if they have changed since the last copy.
	timings Timings

	urgency
}

// NewMeter returns a meter that reports under the given source name.
func NewMeter(source string, now time.Time) *Meter {
	return &Meter{
		wake:     make(chan struct{}, 1),
		source:   NewSource(source, Activator, now),
		now:      now,
		counters: map[Key]*counter{},
	}
}

// Begin counts a request that either runs at once or has to wait for a slot.
func (m *Meter) Begin(key Key, now time.Time, running bool) Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = m.advance(now)
	c := m.counters[key]
	if c == nil {
		c = &counter{report: Report{Key: key, Since: m.source.Elapsed(now)}, changedAt: now}
		m.counters[key] = c
		m.assign(c)
	}
	c.report.Arrivals++
	if running {
		c.change(now, 1, 0)
	} else {
		c.change(now, 0, 1)
	}
	m.scheduleUrgent(c)
	at := m.source.Elapsed(now)
	if running {
		c.editTimings().Waits.observe(0)
	}
	return Request{meter: m, counter: c, arrived: at, started: at, running: running, waited: running}
}

// CountRefused counts a request as late that found the revision's queue full. The request adds no load.
func (m *Meter) CountRefused(key Key, deadline Deadline) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.counters[key]; c != nil {
		refused := Request{counter: c, deadline: deadline}
		refused.judge(true)
	}
}

// Regular returns the batch that is due every Interval: every revision with requests in the last Linger.
func (m *Meter) Regular(now time.Time) Batch { return m.regular(now, 0) }

// regular makes the regular batch. Parts 1 to sent have been sent already, so their reports
// are marked as local only, unless a report is urgent or is its revision's last.
func (m *Meter) regular(now time.Time, sent int) Batch {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = m.advance(now)
	reports, next, localOnly := make([]Report, len(m.counters)), 0, 0
	var decay float64
	if len(m.counters) > partSize {
		decay = usualDecay
	}
	for key, c := range m.counters {
		ends := now.Sub(c.lastActive) >= Linger && c.present() == 0
		if c.part > 0 && c.part <= sent && c.due.IsZero() && !ends {
			localOnly++
			reports[len(reports)-localOnly] = c.read(now)
		} else {
			reports[next] = c.read(now)
			next++
		}
		if c.due.IsZero() {
			c.usual = max(c.report.Peak, c.usual*decay)
		}
		c.reportedQueue, c.report.Peak = c.waiting > 0, c.present()
		if ends {
			delete(m.counters, key)
			m.unassign(c)
		}
	}
	m.reschedule()
	batch := m.source.Batch(now, reports)
	batch.localOnly = localOnly
	return batch
}

// advance returns now, or the latest time seen if that is later, so that time never goes back.
func (m *Meter) advance(now time.Time) time.Time {
	if now.After(m.now) {
		m.now = now
	}
	return m.now
}

// change adds the time since the last change to the totals, and then adds to the running and the waiting requests.
func (c *counter) change(now time.Time, running, waiting int) {
	passed := now.Sub(c.changedAt)
	c.ran += passed * time.Duration(c.running)
	c.waited += passed * time.Duration(c.waiting)
	c.changedAt = now
	if c.running+c.waiting > 0 || running+waiting > 0 {
		c.lastActive = now
	}
	c.running += running
	c.waiting += waiting
	c.report.Peak = max(c.report.Peak, c.present())
}

func (c *counter) read(now time.Time) Report {
	report := c.peek(now)
	c.planNextReport(now)
	return report
}

// peek returns the report as of now. Unlike read, it leaves the schedule of urgent reports alone.
func (c *counter) peek(now time.Time) Report {
	c.change(now, 0, 0)
	r := &c.report
	r.RunningSeconds += c.ran.Seconds()
	r.WaitingSeconds += c.waited.Seconds()
	r.ServiceSeconds += c.served.Seconds()
	c.ran, c.waited, c.served = 0, 0, 0
	r.Running, r.Waiting = float64(c.running), float64(c.waiting)
	if r.Timings == nil {
		r.Timings = new(c.timings)
	}
	return *r
}

// editTimings returns the timings for a change, which the next report will show.
func (c *counter) editTimings() *Timings {
	c.report.Timings = nil
	return &c.timings
}

func (c *counter) present() float64 { return float64(c.running + c.waiting) }
