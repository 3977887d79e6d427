package simulator

import (
	"errors"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/internal/estimate"
)

// firstQueue is 2,000 short requests that wake a revision whose pods are slow to start.
func firstQueue(t *testing.T, policy string, at float64) Options {
	o := traced(t, 10, policy, atOnce(at, 2000, 0.05), atOnce(200, 1, 0.05))
	o.Replicas, o.Startup = new(int32(0)), 25*time.Second
	return o
}

func TestThePodsForAQueueGoOnceItsRequestsAreKnownToBeShort(t *testing.T) {
	// The burst history keeps the pods for 100 request-seconds in one second.
	for policy, podSeconds := range map[string]float64{"policy=responsive": 10_000, "policy=adaptive": 10_000 + 15*175} {
		for _, at := range []float64{0, 0.7, 1.5, 70} {
			if result := run(t, firstQueue(t, policy, at)); result.PodSeconds > podSeconds || result.P99WaitSeconds > 26.5 {
				t.Errorf("%s, at %gs: %+v: %s", policy, at, result.Figures, steps(result))
			}
		}
	}
}

func TestAQueueOfRequestsThatAreKnownToBeShortStartsFewPods(t *testing.T) {
	for _, policy := range policies {
		for _, at := range []float64{0.1, 0.7, 1.5, 70} {
			o := firstQueue(t, policy, at)
			w := newWorld(o, newRequests(o, o.Trace[0].Requests), o.End())
			w.pass(instant)
			w.step() // The scaler now tracks the revision.
			learned := estimate.Learned{ServiceTime: 50 * time.Millisecond, Requests: 200, Startup: o.Startup}
			if err := errors.Join(w.scaler.(*swell).owner.Scaler.Restore(key, learned), w.run(t.Context())); err != nil {
				t.Fatal(err)
			}
			if result := total([]*record{&w.record}); result.PodStarts > 10 || result.P99WaitSeconds > 30 {
				t.Errorf("%s, at %gs: %+v: %s", policy, at, result.Figures, steps(result))
			}
		}
	}
}

func TestThePodsForAQueueStayWhileTheyAreNeeded(t *testing.T) {
	cold := func(o Options) Options {
		o.Replicas = new(int32(0))
		return o
	}
	if least, _ := between(run(t, cold(traced(t, 1, "", atOnce(10, 20, 60)))).Timeline, 15, 75); least < 20 {
		t.Errorf("20 long requests had only %d pods", least)
	}
	result := run(t, cold(traced(t, 1, "", evenly(10, 200, 20, 0.5))))
	if least, _ := between(result.Timeline, 15, 199); least < 14 || result.PodStarts > int64(result.PeakPods) {
		t.Errorf("a lasting load of 10 requests: %s", steps(result))
	}
	o := cold(traced(t, 1, "", atOnce(10, 1, 0.1)))
	w := newWorld(o, &clients{newRequests(o, o.Trace[0].Requests), 20, seconds(0.1), 10 * time.Second, 100 * time.Second}, 100*time.Second)
	if err := w.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	if least, _ := between(w.timeline, 15, 99); least < 27 {
		t.Errorf("20 clients had only %d pods: %+v", least, w.timeline)
	}
}
