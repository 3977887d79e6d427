package collector

import "time"

// Request is one metered request. Only one goroutine may use it at a time, and End must be the last call. The zero value counts nothing.
type Request struct {
	meter   *Meter
	counter *counter
	// arrived is when the request began, and started when it last began to run or to wait. Both are on the source's clock.
	arrived, started time.Duration
	deadline         Deadline
	running          bool
	// Each of these is set once the request is in that part of the Timings.
	waited, answered, judged, late bool
}

// SetDeadline has the request judged against a deadline. Call it right after Begin.
func (r *Request) SetDeadline(deadline Deadline) {
	r.deadline = deadline
	if r.meter == nil || !r.running || deadline.Within <= 0 || deadline.Latency {
		return
	}
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	r.endWait(r.started)
}

// CountColdStart records that the request found no ready pod. Call it at most once.
func (r *Request) CountColdStart() {
	if r.meter == nil {
		return
	}
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	r.counter.editTimings().ColdStarts++
}

// SetRunning moves the request to a pod, or back into the queue.
func (r *Request) SetRunning(now time.Time, running bool) {
	if running == r.running || r.meter == nil {
		return
	}
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	now = r.meter.advance(now)
	r.running, r.started = running, r.meter.source.Elapsed(now)
	if running {
		r.counter.change(now, 1, -1)
		r.endWait(r.started)
	} else {
		r.counter.change(now, -1, 1)
		r.meter.scheduleUrgent(r.counter)
	}
}

// SetAnswered ends the latency of a running request that goes on as a stream. The request counts as load until End.
func (r *Request) SetAnswered(now time.Time) {
	if r.meter == nil || !r.running {
		return
	}
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	r.answer(r.meter.source.Elapsed(r.meter.advance(now)))
}

// End stops counting the request. A request that ends while it waits does not count as a completion.
func (r *Request) End(now time.Time) {
	if r.meter == nil {
		return
	}
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	now = r.meter.advance(now)
	at := r.meter.source.Elapsed(now)
	if !r.running {
		r.counter.change(now, 0, -1)
		r.endWait(at)
		r.judge(true)
		return
	}
	r.counter.change(now, -1, 0)
	r.counter.report.Completions++
	r.counter.served += at - r.started
	ran := (at - r.started).Seconds()
	r.counter.editTimings().RunSquares += ran * ran
	r.answer(at)
}

// endWait records that the request has left the queue. It and the methods below need the meter's lock.
func (r *Request) endWait(at time.Duration) {
	if !r.waited {
		r.waited = true
		r.counter.editTimings().Waits.observe(at - r.arrived)
	}
	if !r.deadline.Latency {
		r.judge(at-r.arrived > r.deadline.Within)
	}
}

func (r *Request) answer(at time.Duration) {
	if r.answered {
		return
	}
	r.answered = true
	timings := r.counter.editTimings()
	timings.Latencies.observe(at - r.arrived)
	if r.deadline.Latency && r.deadline.Within > 0 {
		r.judge(at-r.arrived > r.deadline.Within)
		if at-r.started > r.deadline.Within {
			timings.Slow++
		}
	}
}

// judge counts a request with a deadline at most once as judged, and at most once as late.
func (r *Request) judge(late bool) {
	if r.deadline.Within <= 0 {
		return
	}
	if !r.judged {
		r.judged = true
		r.counter.editTimings().Judged++
	}
	if late && !r.late {
		r.late = true
		r.counter.editTimings().Late++
	}
}
