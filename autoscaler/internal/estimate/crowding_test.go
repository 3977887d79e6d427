package estimate

import (
	"math"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// repeat feeds samples of a pod that serves requests at a rate and a run time.
func repeat(c *crowding, samples int, rate, run float64) {
	for range samples {
		c.learn(rate, run)
	}
}

func TestCrowdingIsKnownOnlyOnceLessLoadHasHelped(t *testing.T) {
	var c crowding
	repeat(&c, 30, 10, 0.025) // One core, and requests of 20 ms.
	repeat(&c, 5, 45, 0.2)
	if c.known.PodRate != 0 {
		t.Errorf("got %+v while a dependency could be the cause", c.known)
	}
	if repeat(&c, 1, 10, 0.025); math.Abs(c.known.PodRate-50) > 0.01 || c.known.Alone.Round(time.Millisecond) != 25*time.Millisecond {
		t.Errorf("got %+v, want 50 requests a second and 25 ms", c.known)
	}
	if repeat(&c, 10_000, 10, 0.025); c.known.PodRate != 0 || len(c.curve.levels) != 1 {
		t.Errorf("hours later, got %+v from %d levels", c.known, len(c.curve.levels))
	}
}

// A pod works on one request at a time, for 10 ms, and takes any number of them.
func TestRequestsThatPileUpOnAPodDoNotCountAsItsWork(t *testing.T) {
	var (
		c       crowding
		now     = start
		running float64
	)
	for _, phase := range []struct {
		seconds int
		rate    float64
	}{{4, 500}, {90, 30}, {6, 125}, {20, 30}} {
		c.setReady(1, now)
		for range phase.seconds {
			completions := min(100, running+phase.rate)
			grown := phase.rate - completions
			running += grown
			c.add(now, now.Add(time.Second), max(running-grown/2, completions/100), completions, grown, running)
			now = now.Add(time.Second)
		}
	}
	if math.Abs(c.known.PodRate-100) > 15 {
		t.Errorf("got %+v, want 100 requests a second", c.known)
	}
}

func TestRestoredCrowdingStandsUntilAPodDoesFarMore(t *testing.T) {
	e, want := New(start, start), decider.Crowding{Alone: 100 * time.Millisecond, PodRate: 10}
	if err := e.Restore(Learned{Crowding: want}); err != nil {
		t.Fatal(err)
	}
	if repeat(&e.crowding, 100, 8, 0.1); e.Snapshot().Crowding != want {
		t.Errorf("got %+v, want %+v", e.Snapshot().Crowding, want)
	}
	if repeat(&e.crowding, 1, 20, 0.1); e.Snapshot().Crowding.PodRate != 0 {
		t.Errorf("got %+v from a pod that completes 20 requests a second", e.Snapshot().Crowding)
	}
}
