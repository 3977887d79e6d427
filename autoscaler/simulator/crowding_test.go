package simulator

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/simulator/traffic"
)

// watched notes what the scaler knows of crowding at each tick.
type watched struct {
	*swell
	known []decider.Crowding
}

func (w *watched) decide(asked, ready int32, tick bool, now time.Time) int32 {
	if status, ok := w.owner.Scaler.Status(key); ok && tick {
		w.known = append(w.known, status.Load.Crowding)
	}
	return w.swell.decide(asked, ready, tick, now)
}

// crowdingIn plays a trace. With a burst capacity of 0, its requests bypass the activator.
func crowdingIn(t *testing.T, o Options) []decider.Crowding {
	t.Helper()
	w := newWorld(o, newRequests(o, o.Trace[0].Requests), o.End())
	if o.Phases[0].Settings.Spec.BurstCapacity == 0 {
		w.service = scrape(w.service)
	}
	watcher := &watched{swell: w.scaler.(*swell)}
	w.scaler = watcher
	if err := w.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return watcher.known
}

// Five pods are just enough for these requests, although those in flight would then fit on one.
func TestPodsThatShareOneCoreSettleAboveWhatTheyCanComplete(t *testing.T) {
	for _, policy := range policies {
		// Without a limit the first flood is larger, and tells nothing of what a pod can complete.
		for _, c := range []struct {
			slots, starts int64
			settings      string
			podSeconds    float64
		}{{10, 60, "", 15_000}, {0, 80, " target=10", 17_000}} {
			for name, requests := range map[string][]traffic.Request{"even": evenly(0, 1800, 50, 0.1), "random": randomly(1, 0, 1800, 50, 0.1)} {
				o := traced(t, c.slots, policy+c.settings, requests)
				o.Slowdown, o.Startup = 1, 5*time.Second
				result := run(t, o)
				if least, most := between(result.Timeline, 600, 1800); most-least > 1 || result.LateShare > 0.05 || result.PodStarts > c.starts || result.PodSeconds > c.podSeconds {
					t.Errorf("%s, %d slots, %s: %+v: %s", policy, c.slots, name, result.Figures, steps(result))
				}
			}
		}
	}
}

func TestWhatAPodCanCompleteIsLearned(t *testing.T) {
	for _, c := range []struct {
		slots                    int64
		settings                 string
		slowdown, rate, duration float64
	}{
		{10, "", 1, 50, 0.1}, {0, "", 1, 50, 0.1}, {0, "target=10", 0.25, 100, 0.25}, {4, "", 0.5, 10, 1}, {0, "max-scale=1", 1, 30, 0.02},
		{0, "target=10 target-burst-capacity=0", 1, 50, 0.1}, {0, "max-scale=1 target-burst-capacity=0", 1, 30, 0.02},
	} {
		o := traced(t, c.slots, c.settings, randomly(1, 0, 900, c.rate/4, c.duration), randomly(2, 200, 400, c.rate, c.duration), randomly(3, 600, 900, c.rate, c.duration))
		o.Slowdown = c.slowdown
		known := crowdingIn(t, o)
		got, want := known[len(known)-1], 1/(c.slowdown*c.duration)
		if math.Abs(got.PodRate/want-1) > 0.25 || got.Alone < seconds(0.9*c.duration) || got.Alone > seconds(1.6*c.duration) {
			t.Errorf("%+v: got %+v, want %g requests a second", c, got, want)
		}
	}
}

func TestNoiseAndSlowDependenciesAreNotCrowding(t *testing.T) {
	slowed := func(from, to float64) func(*rand.Rand, float64) float64 {
		return func(_ *rand.Rand, at float64) float64 {
			if at >= from && at < to {
				return 8
			}
			return 1
		}
	}
	for name, factor := range map[string]func(r *rand.Rand, at float64) float64{
		"a heavy tail":         func(r *rand.Rand, _ float64) float64 { return math.Exp(1.5 * r.NormFloat64()) },
		"slow for ten seconds": slowed(500, 510), "slow for two minutes": slowed(500, 620), "slow from then on": slowed(500, 1000),
	} {
		for _, c := range []struct {
			slots    int64
			settings string
		}{{4, ""}, {0, "target=5"}, {0, ""}, {0, "target=5 target-burst-capacity=0"}} {
			for seed := range uint64(2) {
				requests, random := slices.Concat(randomly(seed, 0, 1000, 10, 0.2), randomly(seed+9, 200, 800, 20, 0.2)), rand.New(rand.NewPCG(seed, 1))
				for i, r := range requests {
					requests[i].Duration = seconds(r.Duration.Seconds() * factor(random, r.Arrival.Seconds()))
				}
				known := crowdingIn(t, traced(t, c.slots, c.settings, requests))
				if i := slices.IndexFunc(known, func(c decider.Crowding) bool { return c.PodRate > 0 }); i >= 0 {
					t.Errorf("%s, %+v, seed %d: got %+v after %d s, and %+v at the end", name, c, seed, known[i], 2*i, known[len(known)-1])
				}
			}
		}
	}
}
