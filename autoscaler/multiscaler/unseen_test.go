package multiscaler

import (
	"testing"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

func TestChangesThatWentUnseenEmptyTheBudgets(t *testing.T) {
	for name, limit := range map[string]func(*Target){
		"own":     func(target *Target) { target.Spec.Pace = 5 },
		"cluster": func(target *Target) { target.Spec.ClusterPace = 5 },
	} {
		w := newWorld(t, limit, func(target *Target) { target.Count, target.Ready, target.Spec.MinScale = 3, 3, 3 })
		w.run(10)
		w.target.Spec.MinScale, w.target.Past = 20, &decider.Past{Changed: w.now}
		if status := w.Track(key, w.target, w.now); status.Count != 3 {
			t.Errorf("with the %s pace, got %d: %s", name, status.Count, status.Reason())
		}
	}
}

func TestARevisionWithOldSettingsDoesNotChangeTheClustersPace(t *testing.T) {
	w := newWorld(t, func(target *Target) { target.Count, target.Ready, target.Spec.ClusterPace = 1, 1, 2 })
	w.SetClusterPace(2, w.now)
	old := w.target
	old.Spec.ClusterPace = 0
	w.Track(collector.Key{Namespace: "default", Name: "old"}, old, w.now)
	w.target.Spec.MinScale = 50
	for range 3 {
		w.target.Count = w.Track(key, w.target, w.now).Count
		w.Track(collector.Key{Namespace: "default", Name: "old"}, old, w.now)
	}
	if w.target.Count != 3 {
		t.Errorf("got %d replicas at one instant, want the first and the budget's 2", w.target.Count)
	}
}
