package multiscaler

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

// Three activators with different clocks see random requests, and the network loses a third of
// their batches, repeats a third and delays each by up to 3 s. The truth is summed beside them.
func TestLostRepeatedAndReorderedReportsLeaveTheAverageRight(t *testing.T) {
	type delivery struct {
		at    time.Time
		batch collector.Batch
	}
	const seconds, tick = 50, 100 * time.Millisecond
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Only classic takes waiting requests as they are.
		policy := [2]decider.Policy{decider.Classic, decider.Responsive}[seed%2]
		w := newWorld(t, func(target *Target) { target.Ready, target.Spec.BurstCapacity, target.Spec.Policy = 1, 0, policy })
		var deliveries []delivery
		var requestSeconds float64
		for _, name := range []string{"a", "b", "c"} {
			skew := time.Duration(random.IntN(2000)-1000) * time.Hour
			meter := collector.NewMeter(name, start.Add(skew))
			deliveries = append(deliveries, delivery{start, meter.Regular(start.Add(skew))})
			open := []collector.Request{meter.Begin(key, start.Add(skew), true)}
			for elapsed := tick; elapsed <= seconds*time.Second; elapsed += tick {
				now := start.Add(elapsed)
				requestSeconds += float64(len(open)) * tick.Seconds()
				for range random.IntN(3) {
					open = append(open, meter.Begin(key, now.Add(skew), random.IntN(2) == 0 || policy != decider.Classic))
				}
				for n := random.IntN(3); n > 0 && len(open) > 1; n-- {
					open[0].End(now.Add(skew))
					open = open[1:]
				}
				batch, due := meter.Urgent(now.Add(skew))
				if elapsed%time.Second == 0 {
					batch, due = meter.Regular(now.Add(skew)), true
				}
				if elapsed == seconds*time.Second {
					deliveries = append(deliveries, delivery{now, batch})
				}
				for copies := random.IntN(3); due && copies > 0; copies-- {
					deliveries = append(deliveries, delivery{now.Add(time.Duration(random.IntN(3000)) * time.Millisecond), batch})
				}
			}
		}

		end := start.Add(seconds * time.Second)
		slices.SortStableFunc(deliveries, func(a, b delivery) int { return a.at.Compare(b.at) })
		for _, d := range deliveries {
			if !d.at.After(end) {
				w.Receive(d.batch, d.at)
			}
		}
		got, want := w.Track(key, w.target, end).Load.Stable, requestSeconds/seconds
		if math.Abs(got-want) > 1e-4 {
			t.Errorf("seed %d: the average is %v, want %v", seed, got, want)
		}
		if dropped := w.Dropped(); dropped.Stale == 0 || dropped.Malformed != 0 {
			t.Errorf("seed %d: dropped %+v, want some stale and none malformed", seed, dropped)
		}
	}
}

func TestBadReportsAreCountedAndHarmNoOther(t *testing.T) {
	w := newWorld(t)
	a := w.activator("a", 30)
	w.run(10, a.send)

	w.run(1, func() {
		batch := a.meter.Regular(w.now)
		batch.Reports = append([]collector.Report{{Key: collector.Key{Namespace: "default", Name: "nobody"}, Running: 900}}, batch.Reports...)
		w.Receive(batch, w.now)
		w.Receive(batch, w.now)
	})
	w.run(1, func() {
		batch := a.meter.Regular(w.now)
		batch.Reports[0].RunningSeconds = 0
		w.Receive(batch, w.now)
	})
	w.run(1, func() {
		batch := a.meter.Regular(w.now)
		batch.Elapsed, batch.Sequence = 1000*time.Hour, math.MaxUint64
		w.Receive(batch, w.now)
	})
	w.Malformed()
	w.run(1, a.send)

	if got, want := w.Dropped(), (Dropped{Malformed: 3, Unknown: 2, Stale: 1}); got != want {
		t.Errorf("dropped %+v, want %+v", got, want)
	}
	if load := w.status().Load; load.Stable != 30 {
		t.Errorf("the load is %+v, want 30", load)
	}
}

func TestARestartedSourceCountsFromZeroAndItsOldBatchesAreIgnored(t *testing.T) {
	w := newWorld(t)
	old := w.activator("a", 30)
	w.run(10, old.send)
	late := old.meter.Regular(w.now)
	w.run(10, w.activator("a", 30).send, func() { w.Receive(late, w.now) })
	if load := w.status().Load; load.Stable != 30 || load.Running != 30 {
		t.Errorf("the load is %+v, want 30", load)
	}
}

func TestTotalsFromBeforeTheStartAreNotTakenForLoad(t *testing.T) {
	w := newWorld(t)
	w.now = start.Add(-time.Hour)
	a := w.activator("a", 500)
	w.now = start
	a.set(10)
	w.run(5, a.send)
	w.expect(1, "")
}

func TestLoadThatArrivesTwiceCountsOnce(t *testing.T) {
	t.Run("over NATS and over the socket", func(t *testing.T) {
		w := newWorld(t)
		a := w.activator("a", 30)
		sample := func() { w.ReceiveSample(collector.Sample{Source: "a", Key: key, Concurrency: 30}, w.now) }
		w.run(10, a.send, sample)
		w.run(20, a.sendInVain, sample)
		w.run(1, a.send)
		if load := w.status().Load; load.Stable != 30 || load.Panic != 30 {
			t.Errorf("the load is %+v, want 30", load)
		}
	})
	t.Run("from two collectors", func(t *testing.T) {
		w := newWorld(t)
		w.run(20, w.scraper("old", new(30.0)), w.scraper("new", new(30.0)), w.activator("a", 20).send)
		w.expect(5, "")
	})
}

func TestAStockActivatorAloneScalesARevisionUpAndDown(t *testing.T) {
	w := newWorld(t)
	w.run(70, func() { w.ReceiveSample(collector.Sample{Source: "stock", Key: key, Concurrency: 50}, w.now) })
	w.expect(5, "")
	w.run(70)
	w.expect(0, "")
}
