package feed

import (
	"testing"
	"time"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestAClockThatDriftsOrStopsIsFollowed(t *testing.T) {
	for name, elapsed := range map[string]func(time.Duration) time.Duration{
		"slow":      func(d time.Duration) time.Duration { return d - d/1000 },
		"fast":      func(d time.Duration) time.Duration { return d + d/1000 },
		"suspended": func(d time.Duration) time.Duration { return d - min(max(d-time.Hour, 0), 10*time.Minute) },
	} {
		var c clock
		var lag time.Duration
		for d := time.Duration(0); d < 3*time.Hour; d += time.Second {
			lag = start.Add(d).Sub(c.place(elapsed(d), start.Add(d)))
		}
		if lag < 0 || lag > 50*time.Millisecond {
			t.Errorf("%s: a fresh batch is placed %v ago", name, lag)
		}
	}
}
