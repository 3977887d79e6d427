package multiscaler

import (
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/internal/feed"
	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
)

// Callers read the clock before they get the lock, so the later call may bring the earlier time.
func TestACallWithAnEarlierTimeDoesNotHoldBackGrowth(t *testing.T) {
	for name, call := range map[string]func(w *world, early time.Time){
		"Receive": func(w *world, early time.Time) {
			w.now = start
			a := w.activator("a", 50)
			w.now = early
			a.send()
		},
		"ReceiveSample": func(w *world, early time.Time) {
			w.ReceiveSample(collector.Sample{Source: "stock", Key: key, Concurrency: 50}, early)
		},
	} {
		w := newWorld(t, func(target *Target) { target.Count, target.Ready = 1, 1 })
		early := start.Add(time.Second)
		w.Track(key, w.target, early.Add(time.Millisecond))
		if call(w, early); w.status().Count != 5 {
			t.Errorf("%s: got %d pods (%s), want 5", name, w.status().Count, new(w.status()).Reason())
		}
	}
}

func TestNoCallTakesTimeBackwards(t *testing.T) {
	early, late := start.Add(time.Second), start.Add(2*time.Second)
	decided := func(w *world) time.Time { return w.revisions[key].status.Input.Now }
	refill := func(w *world) {
		w.pacer.SetRate(0, late)
		w.pacer.SetRate(w.target.Spec.ClusterPace, late)
	}
	// toldAt finds the time at which other sources must be told the same to show the same absence a little later.
	toldAt := func(w *world, tell func(*feed.Sources, time.Time)) time.Time {
		var other feed.Sources
		tell(&other, late)
		if check := late.Add(tuning.Values.Feed.Silence); other.Absent(check).Equal(w.sources.Absent(check)) {
			return late
		}
		return early
	}
	// Each returns the time that the call was taken to have.
	for name, call := range map[string]func(*world) time.Time{
		"Track": func(w *world) time.Time {
			w.target.Spec.MinScale = 3
			return w.Track(key, w.target, early).Input.Now
		},
		"Beat": func(w *world) time.Time {
			w.Beat(early)
			return w.lastTick.at
		},
		"Resume": func(w *world) time.Time {
			refill(w)
			w.Resume(early)
			return decided(w)
		},
		"Hold": func(w *world) time.Time {
			refill(w)
			w.Hold(1, early)
			return decided(w)
		},
		"SetClusterPace": func(w *world) time.Time {
			w.SetClusterPace(0, early)
			return decided(w)
		},
		"Lost": func(w *world) time.Time {
			w.Lost(early)
			return toldAt(w, (*feed.Sources).Lose)
		},
		"Expect": func(w *world) time.Time {
			w.Expect([]string{"a"}, early)
			return toldAt(w, func(s *feed.Sources, at time.Time) { s.Expect([]string{"a"}, at) })
		},
	} {
		// The revision waits for the cluster's budget, so Resume and Hold decide it once that has room.
		w := newWorld(t, func(target *Target) {
			target.Count, target.Ready, target.Spec.MinScale, target.Spec.ClusterPace = 1, 1, 10, 0.01
		})
		w.target.Count = w.status().Count
		w.Track(key, w.target, late)
		if got := call(w); !got.Equal(late) {
			t.Errorf("%s ran at %v, after a call at %v", name, got.Sub(start), late.Sub(start))
		}
	}
}
