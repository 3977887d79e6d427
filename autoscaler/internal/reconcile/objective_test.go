package reconcile

import (
	"slices"
	"strings"
	"testing"

	"github.com/swell/swell/autoscaler/decider"
)

func TestAnObjectiveThatCannotBeMetIsExplainedAndWarnsOnce(t *testing.T) {
	w := newWorld(t, state{active: active, replicas: 3, ready: 3, mode: proxy, load: 200, unmet: decider.SlowAnyway})
	w.pa.Annotations["autoscaling.knative.dev/objective"] = "p95 latency 500ms"
	const want = `Warning ObjectiveUnreachable More pods cannot meet the objective "p95 latency 500ms": over 5% of requests spend more than 500ms in the app, ` +
		"and more pods did not make them faster. The app or one of its dependencies is too slow. Swell runs only the pods that keep up with the load"
	if first, second := w.reconcile(), w.reconcile(); !slices.Contains(first, want) || slices.Contains(second, want) {
		t.Errorf("got %q and then %q", first, second)
	}
	if got, _ := w.ask("hello", "1"); got.Objective == nil || got.Objective.Objective != "p95 latency 500ms" || !slices.Contains(got.Warnings, strings.TrimPrefix(want, "Warning ObjectiveUnreachable ")) {
		t.Errorf("got %+v", got)
	}
}
