package multiscaler

import (
	"slices"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// pastOf has pods of these ages, the youngest of which came with the last change.
func pastOf(ages ...time.Duration) *decider.Past {
	past := &decider.Past{Changed: start.Add(-slices.Min(ages))}
	for _, age := range ages {
		past.Started = append(past.Started, start.Add(-age))
	}
	return past
}

func TestARestartRefillsNoBudget(t *testing.T) {
	for name, limit := range map[string]func(*decider.Spec){
		"the revision's": func(spec *decider.Spec) { spec.Pace, spec.ClusterPace = 0.1, 0 },
		"the cluster's":  func(*decider.Spec) {},
	} {
		for age, want := range map[time.Duration]time.Duration{4 * time.Second: 6 * time.Second, time.Hour: 0} {
			f := newFleet(t, 0.1, 1, func(_ int, target *Target) {
				target.Spec.MinScale, target.Past = 2, pastOf(age)
				limit(&target.Spec)
			})
			if f.pass(time.Minute); !slices.Equal(f.added, []time.Duration{want}) {
				t.Errorf("%s, last spent %v ago: pods came at %v, want one at %v", name, age, f.added, want)
			}
		}
	}
}

func TestARestartKeepsThePolicies(t *testing.T) {
	twoAMinute := &decider.Rules{Limits: []decider.Limit{{Value: 2, Period: time.Minute}}}
	restarted := func(target *Target) {
		target.Count, target.Ready, target.Past = 4, 4, pastOf(time.Hour, time.Hour, time.Hour, 20*time.Second)
		target.Spec.UpRules, target.Spec.DownRules, target.Spec.StableWindow = twoAMinute, twoAMinute, 6*time.Second
	}
	for requests, want := range map[int][2]int32{200: {5, 6}, 1: {4, 2}} {
		w := newWorld(t, restarted)
		a := w.activator("a", requests)
		w.run(38, a.send)
		w.expect(want[0], "")
		w.run(2, a.send)
		w.expect(want[1], "")
	}
}

func TestAReplicaSpendsOnlyItsShareOfTheClustersBudget(t *testing.T) {
	f := newFleet(t, 4, 3, func(_ int, target *Target) { target.Spec.MinScale = 10_000 })
	f.Hold(0.25, f.now)
	if f.pass(time.Minute); len(f.added) != 61 {
		t.Errorf("a quarter of 4 a second gave %d pods in a minute, want 61", len(f.added))
	}
	f.Hold(1, f.now)
	if f.pass(time.Minute); len(f.added) < 61+240 || len(f.added) > 61+244 {
		t.Errorf("all of it gave %d, want 240 to 244", len(f.added)-61)
	}
}

func TestASuccessorFindsTheClustersBudgetSpent(t *testing.T) {
	w := newWorld(t, func(target *Target) {
		target.Spec.ClusterPace, target.Spec.MinScale, target.Count, target.Follower = 0.1, 10, 1, true
	})
	w.target.Count = 2
	w.Track(key, w.target, w.now)
	w.Hold(1, w.now)
	w.target.Follower = false
	for _, step := range []struct {
		after time.Duration
		want  int32
	}{{9 * time.Second, 2}, {10 * time.Second, 3}} {
		if got := w.Track(key, w.target, start.Add(step.after)).Count; got != step.want {
			t.Errorf("after %v: got %d, want %d", step.after, got, step.want)
		}
	}
}
