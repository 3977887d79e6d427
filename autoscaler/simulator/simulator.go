// Package simulator runs the multiscaler over simulated pods, on a virtual clock. A run is deterministic.
package simulator

import (
	"context"
	"fmt"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/owner"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

const (
	// instant is the least that anything takes. The first decision comes that long after the start.
	instant    = time.Millisecond
	maxChanges = 1_000_000
)

var (
	start = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	key   = collector.Key{Namespace: "simulated", Name: "revision"}
)

// Options describe a run.
type Options struct {
	// Load is what ReadLoad returns. The run ends at its last level.
	Load []traffic.Level
	// Phases are in the order of time, and the first is at 0.
	Phases []Phase
	// Slots is the requests that a pod takes at once, or 0 for any number.
	Slots   int64
	Startup time.Duration
	// Replicas, if set, is the ready pods of a running revision that the autoscaler has just found.
	// Otherwise the revision is new, and has just become ready.
	Replicas *int32
}

// Phase is the settings from a time on.
type Phase struct {
	At       time.Duration
	Settings settings.Revision
}

// Result is what a run cost and how it served.
type Result struct {
	// PodSeconds counts a pod from when it is asked for.
	PodSeconds float64 `json:"podSeconds"`
	// LateShare is the share of requests that waited over a second.
	LateShare      float64 `json:"lateShare"`
	P99WaitSeconds float64 `json:"p99WaitSeconds"`
	PeakPods       int32   `json:"peakPods"`
	// PodStarts leaves out the pods that were there at the start.
	PodStarts int64 `json:"podStarts"`
	// Timeline has one entry at 0, and one for each change.
	Timeline []Change `json:"timeline"`
	// Samples cut the run into at most 2,000 equal stretches, for a chart.
	Samples []Sample `json:"-"`
}

// Sample is the averages of a stretch of time that starts at Seconds.
type Sample struct {
	Seconds float64
	// Running and Waiting are requests. Pods are those that are paid for: starting, ready or draining.
	Running, Waiting, Pods, Ready float64
}

// Change is the count from a time on.
type Change struct {
	Seconds  float64 `json:"seconds"`
	Replicas int32   `json:"replicas"`
	Reason   string  `json:"reason"`
}

// world is one run. Its Options shrink to what has yet to happen.
type world struct {
	Options
	now    time.Duration
	owner  owner.Owner
	pods   pods
	waits  waits
	source *collector.Source
	report collector.Report
	result Result
	// settled says that the last decision has been carried out.
	settled bool
}

// Run fails only if ctx ends, or the count changes too often to list.
func Run(ctx context.Context, options Options) (Result, error) {
	w := newWorld(options)
	end := w.Load[len(w.Load)-1].At
	w.Load = w.Load[:len(w.Load)-1]
	for w.step(); w.now < end; w.step() {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		if len(w.result.Timeline) > maxChanges {
			return Result{}, fmt.Errorf("the count changed over %d times by %v, which is the limit", maxChanges, w.now)
		}
		w.pass(min(w.next(), end) - w.now)
	}
	lateShare, p99 := w.waits.finish(end)
	w.result.LateShare, w.result.P99WaitSeconds = lateShare, p99.Seconds()
	return w.result, nil
}

func newWorld(options Options) *world {
	w := &world{Options: options, source: collector.NewSource("simulator", collector.Activator, start), report: collector.Report{Key: key}}
	spec := options.Phases[0].Settings.Spec
	count, reason := max(spec.InitialScale, spec.MinScale), "a new revision is ready"
	if options.Replicas != nil {
		count, reason = *options.Replicas, "the count at the start"
	}
	w.pods = pods{asked: count, ready: count}
	w.result = Result{PeakPods: count, Timeline: []Change{{0, count, reason}}}
	w.owner = owner.Owner{Scaler: multiscaler.New(func(collector.Key) {}), Key: key, Established: options.Replicas != nil}
	return w
}

// step does all that is due now.
func (w *world) step() {
	level := w.waits.level
	for ; len(w.Load) > 0 && w.Load[0].At <= w.now; w.Load = w.Load[1:] {
		level = w.Load[0].Concurrency
	}
	rose := level > w.waits.level
	w.pods.advance(w.now)
	w.carry(level)
	if w.now >= instant {
		w.decide(rose || w.now == instant || w.now%collector.Interval == 0)
	}
}

// decide gives the multiscaler its settings, its report, its beat and its budgets' turns.
func (w *world) decide(report bool) {
	scaler, now := w.owner.Scaler, start.Add(w.now)
	if len(w.Phases) > 0 && w.Phases[0].At <= w.now {
		for ; len(w.Phases) > 0 && w.Phases[0].At <= w.now; w.Phases = w.Phases[1:] {
			w.owner.Spec, w.owner.Retention = w.Phases[0].Settings.Spec, w.Phases[0].Settings.Retention
		}
		w.reconcile(now)
	}
	if report {
		scaler.Receive(w.source.Batch(now, []collector.Report{w.report}), now)
	}
	w.reconcile(now)
	if due := scaler.Due(); !due.IsZero() && !due.After(now) {
		scaler.Resume(now)
		w.reconcile(now)
	}
	if w.now%decider.Beat == 0 {
		scaler.Beat(now)
		w.reconcile(now)
	}
}

// reconcile carries out what has been decided. A second change has to wait for the next instant.
func (w *world) reconcile(now time.Time) {
	plan := w.owner.Plan(w.pods.asked, w.pods.ready, now)
	if timeline := w.result.Timeline; plan.Count != w.pods.asked && timeline[len(timeline)-1].Seconds < w.now.Seconds() {
		w.scale(plan.Count, plan.Reason())
		plan = w.owner.Plan(w.pods.asked, w.pods.ready, now)
	}
	w.settled = plan.Count == w.pods.asked
}

// carry splits a level into the requests that have a slot and those that wait.
func (w *world) carry(level float64) {
	running := min(level, float64(w.pods.ready)*float64(w.Slots))
	if w.Slots == 0 && w.pods.ready > 0 {
		running = level
	}
	w.report.Running, w.report.Waiting, w.report.Peak = running, level-running, level
	w.waits.set(w.now, level, level-running)
}

func (w *world) scale(count int32, reason string) {
	r := &w.result
	r.PodStarts += int64(max(0, count-w.pods.asked))
	r.PeakPods = max(r.PeakPods, count)
	r.Timeline = append(r.Timeline, Change{w.now.Seconds(), count, reason})
	w.pods.scale(count, w.now+max(w.Startup, instant))
	w.carry(w.waits.level)
}

// next is the time of the next step.
func (w *world) next() time.Duration {
	next := w.now.Truncate(collector.Interval) + collector.Interval
	if !w.settled {
		next = min(next, w.now.Truncate(instant)+instant)
	}
	if len(w.Load) > 0 {
		next = min(next, w.Load[0].At)
	}
	if len(w.Phases) > 0 {
		next = min(next, max(w.Phases[0].At, instant))
	}
	if len(w.pods.starting) > 0 {
		next = min(next, w.pods.starting[0].readyAt)
	}
	if due := w.owner.Scaler.Due(); !due.IsZero() {
		next = min(next, max(due.Sub(start), w.now+instant))
	}
	return next
}

// pass lets time go by in which nothing changes. For the metric rps, a level is the arrivals of a second.
func (w *world) pass(d time.Duration) {
	r, seconds := &w.report, d.Seconds()
	r.RunningSeconds += r.Running * seconds
	r.WaitingSeconds += r.Waiting * seconds
	r.Arrivals += w.waits.level * seconds
	w.result.PodSeconds += float64(w.pods.asked) * seconds
	w.now += d
}
