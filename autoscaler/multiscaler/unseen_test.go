package multiscaler

import (
	"testing"

	"github.com/swell/swell/autoscaler/decider"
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
