package reconcile

import (
	"os"
	"testing"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"sigs.k8s.io/yaml"
)

func TestAReleasedStatusKeepsItsIdleTime(t *testing.T) {
	text, err := os.ReadFile("../../../test/released/testdata/stored/podautoscaler-status.json")
	if err != nil {
		t.Fatal(err)
	}
	var status v1alpha1.PodAutoscalerStatus
	if err := yaml.UnmarshalStrict(text, &status); err != nil {
		t.Fatal(err)
	}
	idleSince := time.Date(2026, 12, 26, 11, 36, 42, 0, time.UTC)
	w := newWorld(t, state{active: active, age: hour, replicas: 1, ready: 1, mode: proxy, settings: "idle-timeout=2h"})
	w.now, w.pa.Status = idleSince.Add(time.Hour), status
	if w.reconcile(); !w.tracked.IdleSince.Equal(idleSince) {
		t.Errorf("the revision is idle since %v, want %v", w.tracked.IdleSince, idleSince)
	}
}
