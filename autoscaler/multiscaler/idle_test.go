package multiscaler

import (
	"testing"
	"time"
)

func TestTheIdleTimeoutOutlastsARestart(t *testing.T) {
	awake := func(target *Target) { target.Count, target.Ready, target.Spec.IdleTimeout = 1, 1, time.Hour }
	first := newWorld(t, awake)
	busy := first.activator("a", 1)
	first.run(100, busy.send)
	if since := first.status().IdleSince; !since.IsZero() {
		t.Errorf("idle since %v under load", since)
	}
	busy.set(0)
	first.run(1800, busy.send)
	first.expect(1, "")
	idle := first.now.Sub(first.status().IdleSince)
	if idle < 1798*time.Second || idle > 1800*time.Second {
		t.Fatalf("idle for %v, want half an hour", idle)
	}

	for stored, left := range map[time.Time]int{start.Add(-idle): 1800, {}: 3600} {
		second := newWorld(t, awake, func(target *Target) { target.Established, target.IdleSince = true, stored })
		quiet := second.activator("a", 0)
		second.run(left-4, quiet.send)
		second.expect(1, "")
		second.run(8, quiet.send)
		second.expect(0, "")
	}
}

func TestAnIdleTimeoutTakesNoPodWhileLoadMayBeUnseen(t *testing.T) {
	w := newWorld(t, func(target *Target) {
		target.Count, target.Ready, target.Established = 1, 1, true
		target.Spec.IdleTimeout, target.IdleSince = time.Hour, start.Add(-2*time.Hour)
	})
	quiet := w.activator("a", 0)
	w.run(30, quiet.send)
	if s := w.status(); s.Count != 1 || s.Load.Missing == "" {
		t.Errorf("just after a restart: %d, %s", s.Count, s.Reason())
	}
	w.run(40, quiet.send)
	w.expect(0, "")
}
