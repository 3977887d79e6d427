package simulator

import (
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

func TestLateRequestsAreCountedByAnyBound(t *testing.T) {
	// They wait 0, 0.75, 1.5 and 2.25 s, and each then takes 0.75 s.
	result := run(t, traced(t, 1, "min-scale=1 max-scale=1", atOnce(1, 4, 0.75)))
	for late, want := range map[Lateness]float64{
		{0, false}: 3, {1500 * time.Millisecond, false}: 1, {time.Hour, false}: 0,
		{0, true}: 4, {1500 * time.Millisecond, true}: 2, {3 * time.Second, true}: 0,
	} {
		if requests, share := result.Late(late); requests != want || share != want/4 || result.Requests != 4 {
			t.Errorf("%v: got %v of %v requests and a share of %v, want %v of 4", late, requests, result.Requests, share, want)
		}
	}
}

func TestTheObjectiveSaysWhatIsLateUnlessTheOptionsDo(t *testing.T) {
	o := traced(t, 1, "min-scale=1 max-scale=1", atOnce(1, 4, 0.75))
	objective := &o.Phases[0].Settings.Spec.Objective
	objective.Percentile, objective.Latency, objective.Within = 99, true, time.Second
	if got := run(t, o).LateShare; got != 0.75 {
		t.Errorf("got a late share of %v by the objective, want 0.75", got)
	}
	o.Late = &Lateness{After: 2 * time.Second}
	if got := run(t, o).LateShare; got != 0.25 {
		t.Errorf("got a late share of %v by a wait of 2s, want 0.25", got)
	}
}

func TestTheMeterJudgesEachRequestByTheObjectiveInForce(t *testing.T) {
	// The first four have latencies of 0.75 to 3 s, and the next four wait 0 to 2.25 s.
	o := traced(t, 1, "min-scale=1 max-scale=1", atOnce(0, 4, 0.75), atOnce(4, 4, 0.75))
	o.Phases = append(o.Phases, Phase{3500 * time.Millisecond, o.Phases[0].Settings})
	o.Phases[0].Settings.Spec.Objective = decider.Objective{Percentile: 99, Latency: true, Within: time.Second}
	o.Phases[1].Settings.Spec.Objective = decider.Objective{Percentile: 99, Within: 2 * time.Second}
	service := newRequests(o, o.Trace[0].Requests)
	w := newWorld(o, service, o.End())
	if err := w.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	batch, _ := service.report(w.now+time.Second, true)
	if got := batch.Reports[0].Timings; got.Judged != 8 || got.Late != 3+1 {
		t.Errorf("got %v late of %v, want 4 of 8", got.Late, got.Judged)
	}
}
