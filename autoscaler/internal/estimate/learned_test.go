package estimate

import (
	"math"
	"testing"
	"time"

	"github.com/swell/swell/collector"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestTheStartupTimeIsLearnedFromPodsThatArrive(t *testing.T) {
	type state struct{ second, count, ready int32 }
	for name, c := range map[string]struct {
		states []state
		want   time.Duration
	}{
		"none has started":               {[]state{{28, 3, 0}}, 5 * time.Second},
		"the first is still on its way":  {[]state{{0, 3, 0}}, 30 * time.Second},
		"one start, and then zero":       {[]state{{0, 1, 0}, {8, 1, 1}, {100, 0, 0}}, 8 * time.Second},
		"each from its own order":        {[]state{{0, 1, 0}, {5, 4, 0}, {8, 4, 1}, {13, 4, 4}}, 8 * time.Second},
		"an order that was taken back":   {[]state{{0, 5, 0}, {2, 0, 0}, {50, 1, 0}, {58, 1, 1}}, 8 * time.Second},
		"or a part of one":               {[]state{{0, 2, 0}, {1, 9, 0}, {2, 1, 0}, {8, 1, 1}, {50, 3, 1}, {58, 3, 3}}, 8 * time.Second},
		"a pod that was unready a while": {[]state{{0, 1, 0}, {8, 1, 1}, {20, 1, 0}, {90, 1, 1}}, 8 * time.Second},
		"a later start counts in part":   {[]state{{0, 1, 0}, {8, 1, 1}, {20, 2, 1}, {38, 2, 2}}, 11 * time.Second},
		"hours without a node":           {[]state{{0, 1, 0}, {9000, 1, 1}}, 10 * time.Minute},
	} {
		var (
			learner Estimator
			old     Pods
		)
		for _, s := range c.states {
			next := Pods{Replicas: s.count, Ready: s.ready}
			learner.ObservePods(old, next, start.Add(time.Duration(s.second)*time.Second))
			old = next
		}
		if got := learner.Startup(start.Add(30 * time.Second)); got != c.want || old.Replicas == old.Ready && len(learner.startup.pending) > 0 {
			t.Errorf("%s: got %v with %v pending, want %v", name, got, learner.startup.pending, c.want)
		}
	}
}

func TestTheServiceTimeIsUnknownWhileNothingEnds(t *testing.T) {
	var s serviceTime
	for i, step := range []struct{ ran, ended, running, want float64 }{
		{5, 0, 1, 0}, {5, 100, 0, 0.1}, {0, 0, 0, 0.1},
		{0.5, 0, 1, 0.105}, {1, 0, 1, 0}, {0, 1, 0, 0.114}, // One that is slow.
		{10_000, 5000, 0, 1.963}, {10_000, 5000, 0, 1.999},
		{100, 0, 100, 2.499}, // Many that have just begun.
	} {
		if s.add(collector.Totals{RunningSeconds: step.ran, Completions: step.ended}, step.running); math.Abs(s.seconds()-step.want) > 1e-3 {
			t.Errorf("step %d: got %g, want %g", i, s.seconds(), step.want)
		}
	}
}

// One slot serves ten requests a second. For five seconds thirty arrive, and then none.
func TestAQueueMovesLoadInTimeAndAddsNone(t *testing.T) {
	var (
		q                queue
		waiting, offered float64
	)
	for second := range 15 {
		change, want := collector.Totals{RunningSeconds: 1, Completions: 10}, 0.0
		if second < 5 {
			change.Arrivals, want = 30, 3
		}
		joined := change.Arrivals - change.Completions
		change.WaitingSeconds, waiting = waiting+joined/2, waiting+joined
		load := q.offered(change, 1, waiting, 0.1, time.Second)
		if offered += load; math.Abs(load-want) > 0.31 {
			t.Errorf("second %d: got %g, want about %g", second, load, want)
		}
	}
	if math.Abs(offered-15) > 0.2 {
		t.Errorf("150 requests of 0.1 s made %g request-seconds", offered)
	}
}

func TestARestoredEstimatorKnowsWhatTheFirstHadLearnedAndLearnsOn(t *testing.T) {
	first, second := New(start, start), New(start, start)
	if second.Restore(first.Snapshot()) != nil || second.service.seconds() != 0 || second.Startup(start) != 5*time.Second {
		t.Errorf("an empty snapshot gave %+v", second.Snapshot())
	}
	first.service.add(collector.Totals{RunningSeconds: 25, Completions: 100}, 0)
	first.service.add(collector.Totals{RunningSeconds: 60}, 1) // This request has not ended, and is left out.
	first.ObservePods(Pods{}, Pods{Replicas: 1}, start)
	first.ObservePods(Pods{Replicas: 1}, Pods{Replicas: 1, Ready: 1}, start.Add(8*time.Second))

	if err := second.Restore(first.Snapshot()); err != nil {
		t.Fatal(err)
	}
	if service, startup := second.service.seconds(), second.Startup(start); service != 0.25 || startup != 8*time.Second {
		t.Errorf("got a service time of %g s and a start-up time of %v, want 0.25 s and 8s", service, startup)
	}
	if second.service.add(collector.Totals{RunningSeconds: 75, Completions: 100}, 0); second.service.seconds() != 0.5 {
		t.Errorf("after as many requests of 0.75 s, got %g s, want 0.5 s", second.service.seconds())
	}
}
