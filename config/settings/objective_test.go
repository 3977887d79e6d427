package settings

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

func withObjective(text, others string) (Annotations, []Problem) {
	data := pairs(prefix, others)
	data[prefix+objectiveKey] = text
	return Annotations{}.Update(data)
}

func TestObjectivesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]decider.Objective{
		"p99 wait 1s":          {Percentile: 99, Within: time.Second},
		"p95 latency 500ms":    {Percentile: 95, Latency: true, Within: 500 * time.Millisecond},
		" P99.9  Latency 2s\n": {Percentile: 99.9, Latency: true, Within: 2 * time.Second},
		none:                   {},
	} {
		annotations, problems := withObjective(text, "")
		if got := Resolve(Cluster{}, annotations, 0).Spec.Objective; got != want || len(problems) > 0 {
			t.Errorf("%q is %+v, with the problems %v", text, got, problems)
		}
	}
}

func TestAMalformedObjectiveGetsAnErrorThatShowsAValidOne(t *testing.T) {
	for _, text := range []string{"", "500ms", "99% wait 1s", "p99 1s", "p99 wait 1", "p99 wait -1s", "p99 wait 0s", "p99 wait 2h", "p100 wait 1s", "p5 wait 1s", "p999 wait 1s", "p99 speed 1s", "p99 wait 1s, p50 wait 1ms"} {
		_, problems := withObjective(text, "")
		if len(problems) != 1 || !strings.Contains(problems[0].Error(), prefix+objectiveKey) || !strings.Contains(problems[0].Error(), `"p99 wait 1s"`) {
			t.Errorf("%q: got %v", text, problems)
		}
	}
}

func TestAnObjectiveReplacesThePolicyAndKeepsTheLimits(t *testing.T) {
	cluster, _ := Cluster{}.Update(pairs("", "policy=classic stable-window=10m"))
	annotations, _ := withObjective("p99 wait 1s", "metric=rps target=3 target-burst-capacity=0 min-scale=2 max-scale=9 scale-up-replicas-per-second=4")
	spec := Resolve(cluster, annotations, 8).Spec
	if spec.Policy != decider.Responsive || spec.Metric != decider.Concurrency || spec.Capacity != 8 || spec.StableWindow != time.Minute || spec.BurstCapacity != -1 {
		t.Errorf("a replaced key still counts: %+v", spec)
	}
	if spec.MinScale != 2 || spec.MaxScale != 9 || spec.Pace != 4 {
		t.Errorf("a limit is lost: %+v", spec)
	}
	var ignored []string
	for _, warning := range Warnings(cluster, annotations) {
		ignored = append(ignored, strings.TrimPrefix(warning.Key, prefix))
	}
	if want := []string{"metric", "target", "target-burst-capacity"}; !slices.Equal(ignored, want) {
		t.Errorf("warned of %q, want %q", ignored, want)
	}
	if slices.ContainsFunc(List(cluster, annotations), func(s Setting) bool { return s.Key == "policy" }) {
		t.Error("the policy is listed as in force")
	}
}

func TestTheHPAClassHasNoObjective(t *testing.T) {
	annotations, _ := withObjective("p99 wait 1s", "class=hpa.autoscaling.knative.dev")
	if spec := Resolve(Cluster{}, annotations, 0).Spec; spec.Objective.IsSet() || len(Warnings(Cluster{}, annotations)) != 1 {
		t.Errorf("got %+v with the warnings %v", spec, Warnings(Cluster{}, annotations))
	}
}

func TestTheMetricThatKnativeAddsGetsNoWarning(t *testing.T) {
	annotations, _ := withObjective("p99 wait 1s", "metric=concurrency")
	if warnings := Warnings(Cluster{}, annotations); len(warnings) > 0 {
		t.Errorf("got %v", warnings)
	}
}
