package reconcile

import (
	"slices"
	"strings"
	"testing"

	"github.com/swell/swell/collector"
)

func TestAScaleDownTakesTheIdlePods(t *testing.T) {
	// The count falls from 4 to 2. Each pod's name is its address.
	shrinking := func(change func(*state)) state {
		s := state{active: active, replicas: 4, ready: 4, mode: proxy, load: 15, unscraped: true, occupancy: collector.Occupancy{}}
		change(&s)
		return s
	}
	for name, c := range map[string]struct {
		state state
		want  string
	}{
		"the last ones if all are idle": {shrinking(func(*state) {}), "ask 2; retire [3 2]; mark 2; mark 3"},
		"not a busy one":                {shrinking(func(s *state) { s.occupancy["3"] = 1 }), "ask 2; retire [2 1]; mark 1; mark 2"},
		"else the least busy":           {shrinking(func(s *state) { s.occupancy = collector.Occupancy{"1": 2, "2": 1, "3": 5} }), "ask 2; retire [0 2]; mark 0; mark 2"},
		"the collector is asked too":    {shrinking(func(s *state) { s.unscraped = false }), "ask 3; retire [3 2]; mark 2; mark 3"},
		"pods that are not ready first": {shrinking(func(s *state) { s.ready = 2; s.load = 11 }), ""},
		"a user's cost breaks a tie":    {shrinking(func(s *state) { s.costs = map[string]string{"3": "5"} }), "ask 2; retire [2 1]; mark 1; mark 2"},
		"an old mark is taken off a busy pod": {
			shrinking(func(s *state) { s.costs, s.occupancy["0"] = map[string]string{"0": firstToGo, "1": firstToGo}, 1 }), "ask 2; retire [1 3]; mark 3; unmark 0",
		},
		"with no answer, Kubernetes picks": {shrinking(func(s *state) { s.costs, s.occupancy = map[string]string{"0": firstToGo}, nil }), "ask 2; unmark 0"},
		"nothing while the count stays":    {shrinking(func(s *state) { s.load = 40 }), ""},
	} {
		w := newWorld(t, c.state)
		writes := w.reconcile()
		slices.Sort(w.victimCalls[min(2, len(w.victimCalls)):])
		if got := strings.Join(w.victimCalls, "; "); got != c.want || c.state.load < 40 && writes[0] != scaleTo(2) {
			t.Errorf("%s: got %q and %q, want %q", name, got, writes, c.want)
		}
	}
}
