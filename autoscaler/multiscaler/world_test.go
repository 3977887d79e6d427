package multiscaler

import (
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

var (
	start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	key   = collector.Key{Namespace: "default", Name: "hello"}
)

// world is one revision on a virtual clock. Its pods are ready as soon as they are asked for.
type world struct {
	t *testing.T
	*Multiscaler
	now     time.Time
	target  Target
	changes int
}

func newWorld(t *testing.T, changes ...func(*Target)) *world {
	w := &world{t: t, now: start, target: Target{UID: "1", Spec: decider.Spec{
		Policy: decider.Responsive, Metric: decider.Concurrency, Target: 10, Capacity: 10,
		StableWindow: time.Minute, PanicWindow: 6 * time.Second, PanicThreshold: 2,
		MaxUpRate: 1000, MaxDownRate: 2, BurstCapacity: -1,
	}}}
	for _, change := range changes {
		change(&w.target)
	}
	w.Multiscaler = New(func(collector.Key) { w.changes++ })
	w.Track(key, w.target, w.now)
	return w
}

func (w *world) status() Status { return w.revisions[key].status }

// run lets whole seconds pass, and calls each sender in every one.
func (w *world) run(seconds int, senders ...func()) {
	for range seconds {
		w.now = w.now.Add(time.Second)
		for _, send := range senders {
			send()
		}
		if w.now.Sub(start)%decider.Beat == 0 {
			w.Beat(w.now)
		}
		w.target.Ready = w.status().Count
		w.target.Count = w.Track(key, w.target, w.now).Count
	}
}

func (w *world) expect(count int32, missing string) {
	w.t.Helper()
	if s := w.status(); s.Count != count || s.Load.Missing != missing {
		w.t.Fatalf("at %v: got %d (%s), missing %q; want %d, missing %q", w.now.Sub(start), s.Count, s.Reason(), s.Load.Missing, count, missing)
	}
}

// activator is a real meter with a number of requests that do not end by themselves.
type activator struct {
	w        *world
	meter    *collector.Meter
	requests []collector.Request
}

func (w *world) activator(name string, requests int) *activator {
	a := &activator{w: w, meter: collector.NewMeter(name, w.now)}
	a.set(requests)
	return a
}

func (a *activator) set(requests int) {
	for len(a.requests) < requests {
		a.requests = append(a.requests, a.meter.Begin(key, a.w.now, true))
	}
	for i := requests; i < len(a.requests); i++ {
		a.requests[i].End(a.w.now)
	}
	a.requests = a.requests[:requests]
}

func (a *activator) send() { a.w.Receive(a.meter.Regular(a.w.now), a.w.now) }

func (a *activator) sendInVain() { a.meter.Regular(a.w.now) }

// scraper returns a sender that reports *load, or blindness if that is negative.
func (w *world) scraper(name string, load *float64) func() {
	source, report := collector.NewSource(name, collector.Scraper, w.now), collector.Report{Key: key}
	return func() {
		report.Running, report.Blind = max(*load, 0), *load < 0
		report.RunningSeconds += report.Running
		w.Receive(source.Batch(w.now, []collector.Report{report}), w.now)
	}
}
