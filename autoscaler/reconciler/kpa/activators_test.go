package kpa

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestASurveyAwaitsEveryActivatorThatCanAnswer(t *testing.T) {
	pod := func(name, node string, phase corev1.PodPhase, ready corev1.ConditionStatus) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{NodeName: node},
			Status: corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}
	}
	draining := pod("draining", "node", corev1.PodRunning, corev1.ConditionFalse)
	draining.DeletionTimestamp = new(metav1.Now())
	for other, want := range map[*corev1.Pod]int{
		draining: 2,
		pod("starting", "node", corev1.PodPending, corev1.ConditionFalse):  2,
		pod("unscheduled", "", corev1.PodPending, corev1.ConditionFalse):   1,
		pod("evicted", "node", corev1.PodFailed, corev1.ConditionFalse):    1,
		pod("drained", "node", corev1.PodSucceeded, corev1.ConditionFalse): 1,
	} {
		ready, alive := countActivators([]*corev1.Pod{pod("ready", "node", corev1.PodRunning, corev1.ConditionTrue), other})
		if !slices.Equal(ready, []string{"ready"}) || alive != want {
			t.Errorf("beside the %s pod: got the ready pods %q and %d answers to await, want %d", other.Name, ready, alive, want)
		}
	}
}
