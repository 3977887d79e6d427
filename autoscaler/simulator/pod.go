package simulator

import (
	"math"
	"time"

	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/collector"
)

// pod runs requests side by side. All of them advance at one speed, so one clock of work serves them all.
type pod struct {
	id       int
	draining bool
	// work is what a request would have got done by at, had it run from the pod's start.
	work, at time.Duration
	running  ordered[task]
	// ends is when its next request ends.
	ends time.Duration
	// open and busy are its indexes in the heaps of those names.
	open, busy int
}

// task is a running request, which ends when its pod's work reaches done.
type task struct {
	done, arrival time.Duration
	metered       collector.Request
}

func newPod(id int) *pod {
	return &pod{id: id, open: -1, busy: -1, running: ordered[task]{less: func(a, b task) bool { return a.done < b.done }}}
}

func (p *pod) begin(metered collector.Request, request traffic.Request, now time.Duration, slowdown float64) {
	if p.running.Len() > 0 {
		p.work += time.Duration(float64(now-p.at) / p.stretch(slowdown))
	}
	p.running.push(task{p.work + request.Duration, request.Arrival, metered})
	p.plan(now, slowdown)
}

// end ends the request that is due.
func (p *pod) end(now time.Duration, slowdown float64) {
	first := p.running.items[0]
	first.metered.End(start.Add(now))
	p.work = max(p.work, first.done)
	p.running.remove(0)
	p.plan(now, slowdown)
}

func (p *pod) plan(now time.Duration, slowdown float64) {
	if p.at = now; p.running.Len() > 0 {
		left := float64(max(0, p.running.items[0].done-p.work)) * p.stretch(slowdown)
		p.ends = now + time.Duration(min(math.Ceil(left), float64(never/2)))
	}
}

// stretch is how many times longer than alone its requests take.
func (p *pod) stretch(slowdown float64) float64 { return 1 + slowdown*float64(p.running.Len()-1) }
