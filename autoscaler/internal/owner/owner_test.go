package owner

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestTheLastPodRules(t *testing.T) {
	const second = time.Second
	window, retention, grace := Hold{Reason: Window, Left: 50 * second}, Hold{Reason: Retention, Left: 30 * second}, Hold{Reason: GracePeriod, Left: 10 * second}
	missing := Hold{Reason: LoadMissing, missing: "silent"}
	for name, c := range map[string]struct {
		rules LastPodRules
		// The revision has been active, or inactive and behind the activator, for age.
		age              time.Duration
		inactive, remove Hold
	}{
		"at first":                     {LastPodRules{}, 10 * second, window, retention},
		"after every wait":             {LastPodRules{}, time.Minute, Hold{}, Hold{}},
		"without a route":              {LastPodRules{Unreachable: true}, 10 * second, window, grace},
		"after an idle timeout":        {LastPodRules{Expired: true}, 10 * second, Hold{}, grace},
		"the same with load missing":   {LastPodRules{Expired: true, Missing: "silent"}, 10 * second, window, missing},
		"while load is missing":        {LastPodRules{Missing: "silent"}, time.Hour, missing, missing},
		"paused while load is missing": {LastPodRules{Paused: true, Missing: "silent"}, 10 * second, Hold{}, grace},
	} {
		c.rules.Window, c.rules.Retention, c.rules.GracePeriod = time.Minute, 40*second, 20*second
		if inactive, remove := c.rules.BeforeInactive(c.age), c.rules.BeforeRemoval(c.age, c.age); inactive != c.inactive || remove != c.remove {
			t.Errorf("%s: got %+v and then %+v, want %+v and %+v", name, inactive, remove, c.inactive, c.remove)
		}
	}
}

func TestStartingPodsActLikeAListOfSinglePods(t *testing.T) {
	var (
		random = rand.New(rand.NewPCG(1, 0))
		pods   StartingPods
		list   []time.Time
	)
	for step := range int64(2000) {
		now, count := time.Unix(step, 0), random.IntN(12)-2
		pods.Resize(int32(count), now)
		list = append(list, slices.Repeat([]time.Time{now}, 10)...)[:max(count, 0)]

		upTo, before := now.Add(-time.Duration(random.IntN(5))*time.Second), len(list)
		list = slices.DeleteFunc(list, func(at time.Time) bool { return !at.After(upTo) })
		if ready := pods.Finish(upTo); int(ready) != before-len(list) || int(pods.Count()) != len(list) || len(list) > 0 && !pods.Oldest().Equal(list[0]) {
			t.Fatalf("step %d: %d pods became ready and %+v are left, want %d and %v", step, ready, pods, before-len(list), list)
		}
	}
}
