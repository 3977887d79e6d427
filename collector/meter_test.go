package collector

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var (
	start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	key   = Key{"default", "hello"}
)

func after(ms int) time.Time { return start.Add(time.Duration(ms) * time.Millisecond) }

func TestAReportHoldsTotalsAndLevels(t *testing.T) {
	m := NewMeter("a", start)
	served, gaveUp := m.Begin(key, after(1000), false), m.Begin(key, after(1000), false)
	m.Begin(key, after(1500), true)
	served.SetRunning(after(2000), true)
	gaveUp.End(after(2500))
	served.End(after(4000))

	got := m.Regular(after(5000))
	got.Reports[0].Timings = nil // They have their own tests.
	want := Report{
		Key: key, Since: time.Second, Running: 1, Peak: 3,
		Totals: Totals{RunningSeconds: 5.5, WaitingSeconds: 2.5, Arrivals: 3, Completions: 1, ServiceSeconds: 2},
	}
	if !slices.Equal(got.Reports, []Report{want}) || got.Elapsed != 5*time.Second || got.Sequence != 1 {
		t.Errorf("got %+v, want one report %+v", got, want)
	}
	if next := m.Regular(after(6000)); next.Reports[0].Peak != 1 || next.Sequence != 2 || next.Epoch != got.Epoch {
		t.Errorf("the next batch is %+v", next)
	}
}

func TestTotalsEqualTheSumOverRequests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	m := NewMeter("a", start)
	type open struct {
		request Request
		since   int
	}
	var requests []open
	now, want := 0, 0
	for range 20_000 {
		now += random.IntN(20)
		switch i := random.IntN(len(requests) + 1); {
		case i == len(requests) || random.IntN(3) == 0:
			requests = append(requests, open{m.Begin(key, after(now), random.IntN(2) == 0), now})
		case random.IntN(2) == 0:
			requests[i].request.SetRunning(after(now), random.IntN(2) == 0)
			m.Regular(after(now))
		default:
			requests[i].request.End(after(now))
			want += now - requests[i].since
			requests = slices.Delete(requests, i, i+1)
		}
	}
	for _, r := range requests {
		want += now - r.since
	}
	if got := m.Regular(after(now)).Reports[0].RequestSeconds(); math.Abs(got-float64(want)/1000) > 1e-6 {
		t.Errorf("got %v request-seconds, want %v", got, float64(want)/1000)
	}
}

func TestAnIdleRevisionIsListedAFewMoreTimes(t *testing.T) {
	m := NewMeter("a", start)
	request := m.Begin(key, start, true)
	request.End(after(100))
	listed := 0
	for second := 1; second <= 20; second++ {
		listed += len(m.Regular(after(1000 * second)).Reports)
	}
	if listed != 6 {
		t.Errorf("listed %d times, want 6", listed)
	}
}

func TestWhatIsUrgent(t *testing.T) {
	m := NewMeter("a", start)
	step := func(what string, requests int, running, want bool) (last Request) {
		t.Helper()
		for range requests {
			last = m.Begin(key, start, running)
		}
		if batch, got := m.Urgent(start); got != want || got && (!batch.Urgent || len(batch.Reports) != 1) {
			t.Errorf("%s: urgent is %t, with %+v", what, got, batch)
		}
		return last
	}
	step("nothing", 0, true, false)
	step("waking", 10, true, true)
	step("a rise by half", 5, true, false)
	step("a jump", 1, true, true)
	queued := step("a queue", 1, false, true)
	queued.End(start)
	queued = step("a second queue within the second", 1, false, false)
	queued.End(start)
	m.Regular(start)
	step("a queue in the next second", 1, false, true)
}

func TestRunSendsRegularAndUrgentBatchesAndAGoodbye(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMeter("a", time.Now())
		ctx, stop := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer stop()
		time.AfterFunc(1200*time.Millisecond, func() { m.Begin(key, time.Now(), false) })
		var times []int64
		var last Batch
		m.Run(ctx, func(b Batch) { times, last = append(times, b.Elapsed.Milliseconds()), b })
		if want := []int64{0, 1000, 1200, 1400, 2000, 2500}; !slices.Equal(times, want) || !last.Goodbye {
			t.Errorf("sent at %v ms, the last with goodbye %t; want %v and a goodbye", times, last.Goodbye, want)
		}
	})
}

func TestASurgeIsFollowedUntilItIsOverOrASecondOld(t *testing.T) {
	for ends, want := range map[int][]int64{
		150:  {0, 25, 50, 75, 100, 125, 150, 175, 200},
		5000: {0, 25, 50, 75, 100, 125, 150, 175, 200, 400, 600, 800, 1000},
	} {
		m := NewMeter("a", start)
		requests := make([]Request, 50)
		for i := range requests {
			requests[i] = m.Begin(key, start, true)
		}
		var got []int64
		for due := m.Due(); !due.IsZero(); due = m.Due() {
			for ; len(requests) > 0 && due.After(after(ends)); requests = requests[1:] {
				requests[0].End(after(ends))
			}
			batch, _ := m.Urgent(due)
			got = append(got, batch.Elapsed.Milliseconds())
		}
		if !slices.Equal(got, want) {
			t.Errorf("one that ends at %d ms is reported at %v, want %v", ends, got, want)
		}
	}
}
