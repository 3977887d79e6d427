package live

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
)

func TestARecordingHoldsItsLastRowUntilARestartedAutoscalerKnowsTheLoad(t *testing.T) {
	key, recording := collector.Key{Namespace: "shop", Name: "hello"}, Recording{Out: io.Discard}
	target := multiscaler.Target{Count: 1, Ready: 1, Established: true, Spec: decider.Spec{
		Policy: decider.Classic, Metric: decider.Concurrency, Target: 10, Capacity: 10,
		StableWindow: time.Minute, PanicWindow: 6 * time.Second, PanicThreshold: 2, MaxUpRate: 1000, MaxDownRate: 2,
	}}
	meter := collector.NewMeter("activator", start)
	requests := []collector.Request{meter.Begin(key, start, true), meter.Begin(key, start, true)}
	var scaler *multiscaler.Multiscaler
	for second := range 120 {
		now := start.Add(time.Duration(second) * time.Second)
		if second == 0 || second == 90 {
			scaler = multiscaler.New(func(collector.Key) {})
			scaler.Track(key, target, now)
		}
		scaler.Receive(meter.Regular(now), now)
		status, _ := scaler.Status(key)
		answer := explain.Summary(&status.Decision, status.Load)
		answer.Replicas = 1
		if err := recording.Add(map[Key][]explain.Revision{Key(key): {answer}}, nil, now); err != nil {
			t.Fatal(err)
		}
		// A real fall shows at once, although the restarted autoscaler has not yet seen a whole window.
		want := 2.0
		if second == 100 {
			requests[0].End(now)
		} else if second > 100 {
			want = 1
		}
		if second > 0 && recording.load != want {
			t.Errorf("second %d has a load of %g, want %g", second, recording.load, want)
		}
	}
}

func TestARecordingHoldsItsLastRowWhileOnlySomeOfTheLoadIsKnown(t *testing.T) {
	partial := func(load float64) explain.Revision {
		r := revision(1, load, 0, "")
		r.Load.Missing = "activator a is silent"
		return r
	}
	unanswered, byCPU := explain.Revision{Class: "kpa.autoscaling.knative.dev", Replicas: 1}, explain.Revision{Class: "hpa.autoscaling.knative.dev", Replicas: 1}
	recording := Recording{Out: io.Discard}
	var got []float64
	for _, revisions := range [][]explain.Revision{
		{revision(1, 3, 0, ""), revision(1, 4, 0, "")}, {revision(1, 3, 0, ""), unanswered}, {partial(9)}, {partial(1)}, {revision(1, 2, 0, ""), byCPU},
	} {
		if err := recording.Add(map[Key][]explain.Revision{{}: revisions}, nil, start); err != nil {
			t.Fatal(err)
		}
		got = append(got, recording.load)
	}
	if want := []float64{7, 7, 9, 7, 2}; !slices.Equal(got, want) {
		t.Errorf("got the loads %v, want %v", got, want)
	}
}
