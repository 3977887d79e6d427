package multiscaler

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/times"
	"github.com/swell/swell/test/wait"
)

// fleet is revisions under one budget, whose owner carries out every decision at once.
type fleet struct {
	*world
	targets []Target
	meter   *collector.Meter
	// broken is a revision whose count cannot be written, or -1.
	broken int
	// added holds the time of every pod that was added.
	added []time.Duration
}

func nameOf(i int) collector.Key {
	return collector.Key{Namespace: "default", Name: fmt.Sprintf("r%03d", i)}
}

func newFleet(t *testing.T, rate float64, size int, change func(int, *Target)) *fleet {
	f := &fleet{world: newWorld(t), meter: collector.NewMeter("a", start), broken: -1}
	f.Forget(key)
	for i := range size {
		target := f.target
		target.Spec.ClusterPace, target.Count, target.Ready = rate, 1, 1
		change(i, &target)
		f.targets = append(f.targets, target)
	}
	return f
}

func (f *fleet) queue(i, requests int) {
	for range requests {
		f.meter.Begin(nameOf(i), f.now, false)
	}
}

func (f *fleet) reconcile() {
	for i := range f.targets {
		target := &f.targets[i]
		for count := f.Track(nameOf(i), *target, f.now).Count; count != target.Count && i != f.broken; count = f.Track(nameOf(i), *target, f.now).Count {
			f.added = append(f.added, slices.Repeat([]time.Duration{f.now.Sub(start)}, int(max(0, count-target.Count)))...)
			target.Count, target.Ready = count, count
		}
	}
}

func (f *fleet) pass(d time.Duration) {
	f.reconcile()
	for end := f.now.Add(d); f.now.Before(end); f.reconcile() {
		next := f.now.Truncate(time.Second).Add(time.Second)
		if due := f.Due(); !due.IsZero() && due.Before(next) {
			next = times.Later(due, f.now.Add(time.Millisecond))
		}
		if f.now = next; f.now.Nanosecond() == 0 {
			f.Receive(f.meter.Regular(f.now), f.now)
		}
		f.Resume(f.now)
	}
}

func (f *fleet) counts() []int32 {
	counts := make([]int32, len(f.targets))
	for i, target := range f.targets {
		counts[i] = target.Count
	}
	return counts
}

func TestTheClustersBudgetIsKeptSpentAndSharedEvenly(t *testing.T) {
	for _, rate := range []float64{0.3, 1, 2.5, 10, 77} {
		f := newFleet(t, rate, 7, func(_ int, target *Target) { target.Spec.MinScale = 10_000 })
		f.pass(time.Minute)
		burst, counts := max(1, rate), f.counts()
		if got := float64(len(f.added)); got < 60*rate-1 {
			t.Errorf("rate %g: only %g pods in a minute", rate, got)
		}
		// The first in line finds the budget full.
		if rest := counts[1:]; float64(slices.Max(counts)-slices.Min(counts)) > burst+rate/2 || float64(slices.Max(rest)-slices.Min(rest)) > max(1, rate/14) {
			t.Errorf("rate %g: got %v", rate, counts)
		}
		for i, from := range f.added {
			for j, to := range f.added[i:] {
				if float64(j+1) > rate*(to-from).Seconds()+burst+1e-6 {
					t.Fatalf("rate %g: %d pods from %v to %v", rate, j+1, from, to)
				}
			}
		}
	}
}

func TestWaitingRequestsGoFirstAndNobodyStarves(t *testing.T) {
	f := newFleet(t, 1, 3, func(i int, target *Target) { target.Spec.MinScale = []int32{1000, 1000, 1}[i] })
	f.pass(time.Second)
	before := f.counts()
	f.queue(2, 10_000)
	f.pass(40 * time.Second)
	after := f.counts()
	if got := []int32{after[0] - before[0], after[1] - before[1], after[2] - before[2]}; !slices.Equal(got, []int32{5, 5, 30}) {
		t.Errorf("40 pods went to %v, want 5, 5 and 30", got)
	}
}

func TestFirstPodsAreNotDelayedButCharged(t *testing.T) {
	f := newFleet(t, 1, 4, func(i int, target *Target) {
		if target.Count, target.Ready = 0, 0; i == 0 {
			target.Spec.MinScale = 100
		}
	})
	f.reconcile()
	for i := range 3 {
		f.queue(i+1, 1)
	}
	batch, _ := f.meter.Urgent(f.now)
	f.Receive(batch, f.now)
	if f.reconcile(); !slices.Equal(f.counts(), []int32{1, 1, 1, 1}) {
		t.Fatalf("got %v, want a pod for each at once", f.counts())
	}
	if f.pass(10 * time.Second); f.counts()[0] != 8 {
		t.Errorf("got %d after 10 s, want 11 less the three first pods", f.counts()[0])
	}
}

func TestARevisionThatCannotBeScaledTakesNoMoreThanOneGrant(t *testing.T) {
	f := newFleet(t, 2, 2, func(_ int, target *Target) { target.Spec.MinScale = 1000 })
	f.broken = 0
	if f.pass(10 * time.Second); f.counts()[1] != 21 {
		t.Errorf("got %v, want all 20 pods of 10 s for the second", f.counts())
	}
}

func TestAFollowerCountsTheLeadersChanges(t *testing.T) {
	for name, limit := range map[string]func(*Target){
		"its own budget": func(target *Target) { target.Spec.Pace = 5 },
		"the cluster's":  func(target *Target) { target.Spec.ClusterPace = 5 },
	} {
		w := newWorld(t, limit, func(target *Target) { target.Follower, target.Count, target.Spec.MinScale = true, 10, 100 })
		w.target.Count = 15
		if w.Track(key, w.target, w.now); !w.Due().IsZero() {
			t.Errorf("%s: a follower has work due at %v", name, w.Due())
		}
		w.target.Follower = false
		if got := w.Track(key, w.target, w.now).Count; got != 15 {
			t.Errorf("%s: the successor goes on to %d at once, want 15", name, got)
		}
		w.Resume(w.Due())
		w.expect(17, "")
	}
}

func TestRunResumesAPacedMoveBetweenBeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := newWorld(t).target
		target.Count, target.Spec.MinScale, target.Spec.Pace = 1000, 2000, 10
		changed := make(chan struct{}, 1)
		m := New(func(collector.Key) { changed <- struct{}{} })
		var running sync.WaitGroup
		running.Go(func() { m.Run(t.Context()) })
		t.Cleanup(running.Wait)

		began := time.Now()
		for target.Count < 2000 && time.Since(began) < time.Hour {
			if count := m.Track(key, target, time.Now()).Count; count != target.Count {
				time.Sleep(30 * time.Millisecond) // The write.
				target.Count = count
			} else {
				wait.Receive(t, "the next step of the move", changed)
			}
		}
		if took := time.Since(began); took < 99*time.Second || took > 100*time.Second {
			t.Errorf("took %v, want 99 to 100 s", took)
		}
	})
}
