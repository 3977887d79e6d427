package collector

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestHowARequestIsJudged(t *testing.T) {
	type outcome struct{ judged, late, slow float64 }
	wait, latency := Deadline{Within: time.Second}, Deadline{Within: time.Second, Latency: true}
	run := func(ms int) func(*Request) { return func(r *Request) { r.SetRunning(after(ms), true) } }
	requeue := func(ms int) func(*Request) { return func(r *Request) { r.SetRunning(after(ms), false) } }
	answer := func(ms int) func(*Request) { return func(r *Request) { r.SetAnswered(after(ms)) } }
	end := func(ms int) func(*Request) { return func(r *Request) { r.End(after(ms)) } }
	type steps []func(*Request)
	for name, c := range map[string]struct {
		deadline Deadline
		running  bool
		steps    steps
		want     outcome
	}{
		"no deadline":                  {Deadline{}, false, steps{end(5000)}, outcome{}},
		"a slot at once":               {wait, true, nil, outcome{1, 0, 0}},
		"still waiting":                {wait, false, nil, outcome{}},
		"a slot just in time":          {wait, false, steps{run(1000), end(9000)}, outcome{1, 0, 0}},
		"a slot too late":              {wait, false, steps{run(1001)}, outcome{1, 1, 0}},
		"refused":                      {wait, false, steps{end(0)}, outcome{1, 1, 0}},
		"late through a retry":         {wait, true, steps{requeue(10), run(2000), requeue(2010), end(3000)}, outcome{1, 1, 0}},
		"still running":                {latency, true, nil, outcome{}},
		"answered in time":             {latency, false, steps{run(500), end(1000)}, outcome{1, 0, 0}},
		"late through the wait":        {latency, false, steps{run(500), end(1200)}, outcome{1, 1, 0}},
		"slow":                         {latency, true, steps{end(1200)}, outcome{1, 1, 1}},
		"gave up before an answer":     {latency, false, steps{end(2000)}, outcome{1, 1, 0}},
		"a stream that starts in time": {latency, true, steps{answer(100), end(60_000)}, outcome{1, 0, 0}},
	} {
		m := NewMeter("a", start)
		r := m.Begin(key, start, c.running)
		r.SetDeadline(c.deadline)
		for _, step := range c.steps {
			step(&r)
		}
		got := m.Regular(after(60_000)).Reports[0].Timings
		if (outcome{got.Judged, got.Late, got.Slow}) != c.want || got.Waits.Count() > 1 || got.Latencies.Count() > 1 {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTimingsAreSnapshotsThatSurviveTheWire(t *testing.T) {
	m := NewMeter("a", start)
	quick, cold := m.Begin(key, start, true), m.Begin(key, start, false)
	cold.CountColdStart()
	quick.End(after(500))
	first := m.Regular(after(1000)).Reports[0].Timings
	if again := m.Regular(after(2000)).Reports[0].Timings; again != first {
		t.Error("timings that did not change were copied")
	}
	cold.SetRunning(after(3000), true)
	cold.End(after(5000))
	batch, _, err := DecodeBatch(encode(t, m.Regular(after(5000)))[0])
	if err != nil {
		t.Fatal(err)
	}
	last := batch.Reports[0].Timings
	want := Timings{Waits: Histogram{Seconds: 3}, Latencies: Histogram{Seconds: 5}, RunSquares: 4}
	want.Waits.Counts[9], want.Latencies.Counts[9] = 1, 1
	if got := last.Minus(first); got != want || !last.Follows(first) || first.Follows(last) {
		t.Errorf("the change is %+v, want %+v", got, want)
	}
	if last.ColdStarts != 1 || last.Waits.Count() != 2 || last.Waits.Over(time.Second) != 1 || last.Latencies.Over(500*time.Millisecond) != 1 {
		t.Errorf("the totals are %+v", last)
	}
	if none := (*Timings)(nil); none.Minus(last) != (Timings{}) || last.Minus(none) != *last {
		t.Error("nil timings do not count as none")
	}
}

func TestARequestAllocatesNothing(t *testing.T) {
	m := NewMeter("a", start)
	if n := testing.AllocsPerRun(100, func() {
		r := m.Begin(key, start, false)
		r.SetDeadline(Deadline{Within: time.Second})
		r.SetRunning(start, true)
		r.End(start)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func largestTimings() *Timings {
	h := Histogram{Seconds: 1}
	for i := range h.Counts {
		h.Counts[i] = maxTotal / 16
	}
	return &Timings{h, h, maxTotal, 1, maxTotal, maxTotal, maxTotal}
}

func TestBadTimingsAreNamed(t *testing.T) {
	for field, spoil := range map[string]func(*Timings){
		"wait_seconds is NaN": func(t *Timings) { t.Waits.Seconds = math.NaN() },
		"latencies is":        func(t *Timings) { t.Latencies.Counts[3] = maxTotal },
		"run_squares is -1":   func(t *Timings) { t.RunSquares = -1 },
		"late is":             func(t *Timings) { t.Judged = 0 },
		"slow is":             func(t *Timings) { t.Late = 0 },
	} {
		batch := fullBatch()
		batch.Reports = append(batch.Reports, batch.Reports[0])
		batch.Reports[0].Timings, batch.Reports[1].Timings = largestTimings(), largestTimings()
		spoil(batch.Reports[0].Timings)
		got, dropped, err := DecodeBatch(encode(t, batch)[0])
		if err != nil || !reflect.DeepEqual(got.Reports, batch.Reports[1:]) || len(dropped) != 1 || !strings.Contains(dropped[0].Error(), field) {
			t.Errorf("%s: kept %d, dropped %v, error %v", field, len(got.Reports), dropped, err)
		}
	}
	if err := new(Histogram).decode("waits", make([]uint64, 16)); err == nil {
		t.Error("16 buckets were taken")
	}
}
