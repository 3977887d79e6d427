package simulator

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/simulator/traffic"
)

func noWorseThanKnative(t *testing.T, name string, o Options) {
	t.Helper()
	if ours, theirs := run(t, o), run(t, underKnative(o)); ours.LateShare > theirs.LateShare+0.005 || ours.PodStarts > theirs.PodStarts {
		t.Errorf("%s: got %+v, and Knative %+v", name, ours.Figures, theirs.Figures)
	}
}

// With one slot a pod, the target leaves too little room for chance, and Knative's panics make up for that.
func TestRandomRequestsOnSmallPodsAreNoLaterThanUnderKnative(t *testing.T) {
	for name, rate := range map[string]float64{"one in flight": 0.5, "five in flight": 2.5} {
		o := traced(t, 1, "", randomly(1, 0, 7200, rate, 2))
		o.Startup = seconds(2)
		noWorseThanKnative(t, name, o)
	}
}

// "make bench-traces" checks the longer traces too.
func TestTheCorpusIsNoLaterThanUnderKnativeAndStartsNoMorePods(t *testing.T) {
	for _, c := range []struct {
		name    string
		slots   int64
		startup float64
	}{{"mooncake-1h", 8, 30}, {"nasa-3h", 1, 2}, {"agents-1d", 4, 60}} {
		file := filepath.Join(os.Getenv("TRACES"), "corpus", c.name+".csv.gz")
		if _, err := os.Stat(file); err != nil {
			t.Skipf("TRACES does not name a directory with the corpus: %v", err)
		}
		trace, err := traffic.ReadTrace([]string{file}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		o := traced(t, c.slots, "")
		o.Trace, o.Startup = trace.Services, seconds(c.startup)
		noWorseThanKnative(t, c.name, o)
		if known := crowdingIn(t, o); slices.ContainsFunc(known, func(c decider.Crowding) bool { return c.PodRate > 0 }) {
			t.Errorf("%s: its pods seemed to slow down under load", c.name)
		}
	}
}
