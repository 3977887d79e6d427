package objective

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/times"
)

var p99 = decider.Objective{Percentile: 99, Within: time.Second}

// rig feeds a planner with the load of pods that are ready at once, and never late.
type rig struct {
	*Planner
	in     decider.Input
	random *rand.Rand
	// ends are the seconds left to the running requests.
	ends []float64
}

func newRig(o decider.Objective) *rig {
	return &rig{Planner: New(o), random: rand.New(rand.NewPCG(1, 0)), in: decider.Input{
		Spec: decider.Spec{Objective: o, Capacity: 1}, Startup: 10 * time.Second, Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
	}}
}

// pass plays Poisson arrivals with exponential run times, and returns the last plan.
func (r *rig) pass(seconds int, rate, run float64) (plan decider.Plan) {
	for range seconds {
		var totals collector.Totals
		var timings collector.Timings
		for at := r.random.ExpFloat64() / rate; at < 1; at += r.random.ExpFloat64() / rate {
			length := run * r.random.ExpFloat64()
			r.ends = append(r.ends, at+length)
			totals.Arrivals, totals.Completions, totals.ServiceSeconds, totals.RunningSeconds = totals.Arrivals+1, totals.Completions+1, totals.ServiceSeconds+length, totals.RunningSeconds-at
			timings.Judged, timings.RunSquares = timings.Judged+1, timings.RunSquares+length*length
		}
		running := r.ends[:0]
		for _, end := range r.ends {
			if totals.RunningSeconds += min(end, 1); end > 1 {
				running = append(running, end-1)
			}
		}
		load, from := &r.in.Load, r.in.Now
		r.ends, r.in.Now = running, from.Add(time.Second)
		load.Offered, load.Running, load.Service, load.ArrivalRate = max(0, totals.RunningSeconds), float64(len(running)), times.Seconds(run), rate
		if load.Offered > 0 {
			load.LastRequest = r.in.Now
			r.Record(decider.Span{From: from, To: r.in.Now, Load: load.Offered}, load.Offered, totals.Arrivals)
			r.Judge(totals, &timings)
		}
		plan = r.Plan(&r.in, r.in.Now)
		r.in.Replicas, r.in.Ready = plan.Pods, plan.Pods
	}
	return plan
}

func TestTheCostsRiseWithThePercentile(t *testing.T) {
	r := newRig(p99)
	r.pass(2*3600, 5, 2)
	answer := r.Explain()
	// Erlang's formula gives these counts for a load of 10 and a wait of half a run time.
	for i, want := range []struct {
		objective string
		pods      float64
	}{{"p95 wait 1s", 14}, {"p99 wait 1s", 16}, {"p99.9 wait 1s", 18}} {
		if got := answer.Costs[i]; got.Objective != want.objective || math.Abs(got.Pods-want.pods) > 1.5 || got.Missed {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if math.Abs(answer.Requests-36_000) > 1000 || answer.OverSeconds != 2*3600 || !strings.HasPrefix(answer.Rule, "Have room for ") {
		t.Errorf("got %+v", answer)
	}
}

func TestTheForecastFollowsAStepAfterALongCalm(t *testing.T) {
	r := newRig(p99)
	r.pass(3600, 20, 1)
	if plan := r.pass(15, 40, 1); plan.Load < 34 {
		t.Errorf("15 s after the load went from 20 to 40, the plan is %+v", plan)
	}
}

func TestALongSilenceTakesFewStepsAndEndsWithNoPodAndNoDeadline(t *testing.T) {
	r := newRig(p99)
	r.pass(600, 5, 1)
	plan, steps := r.pass(30, 0, 1), 0
	for ; !plan.Until.IsZero() && steps < 1000; steps++ {
		r.in.Now = plan.Until.Add(-time.Millisecond)
		if before := r.Plan(&r.in, r.in.Now); before != plan {
			t.Fatalf("the plan changed from %+v to %+v before its time", plan, before)
		}
		r.in.Now = plan.Until
		plan = r.Plan(&r.in, r.in.Now)
	}
	if plan.Pods != 0 || steps > 100 {
		t.Errorf("after %d steps the plan is %+v", steps, plan)
	}
}

func TestAnotherPercentileKeepsTheScoresAndAnotherTimeDoesNot(t *testing.T) {
	r := newRig(p99)
	strict := r.pass(3600, 5, 2)
	r.in.Spec.Objective.Percentile = 80
	if loose := r.pass(60, 5, 2); loose.Pods >= strict.Pods || r.age < 3600 {
		t.Errorf("got %d pods for p99 and %d for p80, with scores of %v s", strict.Pods, loose.Pods, r.age)
	}
	r.in.Spec.Objective.Within *= 2
	if r.pass(60, 5, 2); r.age > 60 {
		t.Errorf("the scores are still %v s old", r.age)
	}
}

func TestAnyTrafficGivesASanePlan(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		spread := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
		r := newRig(decider.Objective{Percentile: 100 - spread(0.01, 50), Latency: seed%2 == 0, Within: times.Seconds(spread(0.001, 3600))})
		r.in.Spec.Capacity, r.in.Spec.Unlimited, r.in.Startup = math.Round(spread(1, 100)), seed%3 == 0, times.Seconds(spread(0.01, 600))
		most := 1.0
		for range 12 {
			rate, run := float64(random.IntN(2))*spread(0.01, 200), spread(0.0001, 30)
			most = max(most, rate*max(run, 1))
			plan := r.pass(int(spread(1, 300)), rate, run)
			if load := float64(plan.Load + plan.Margin); math.IsNaN(load) || plan.Pods < 0 || float64(plan.Pods) > 100*most || plan.Cause != 0 && plan.Pods == 0 && len(r.ends) > 0 {
				t.Fatalf("seed %d: at %g requests a second of %g s, the plan is %+v", seed, rate, run, plan)
			}
			if err := New(p99).Restore(r.Snapshot()); len(r.scores) > 0 && err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}

func BenchmarkOneSecond(b *testing.B) {
	r := newRig(p99)
	r.pass(600, 5, 1)
	for b.Loop() {
		r.pass(1, 5, 1)
	}
}
