package reconcile

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/swell/swell/autoscaler/decider"
)

// recoveredHistory reads what an earlier autoscaler did from the timestamps that Kubernetes records anyway, so that
// rate limits and delays outlast a restart. It returns nil if no autoscaler has scaled the revision.
func recoveredHistory(v *view) *decider.Past {
	if v.pa.Status.DesiredScale == nil {
		return nil
	}
	// Kubernetes' times are rounded down to the second and come from another clock, so assume the latest time that is possible.
	latest := func(t time.Time) time.Time {
		if t.IsZero() || v.now.Sub(t) < time.Second {
			return v.now
		}
		return t.Add(time.Second)
	}
	p := &decider.Past{Changed: latest(v.scale.Changed)}
	for _, pod := range v.pods.List(func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }) {
		p.Started = append(p.Started, latest(pod.CreationTimestamp.Time))
	}
	return p
}
