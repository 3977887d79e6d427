package reconcile

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/swell/swell/autoscaler/decider"
)

// past reads what an earlier autoscaler did from what Kubernetes records anyway. It is nil if none has scaled the revision.
func past(v *view) *decider.Past {
	if v.pa.Status.DesiredScale == nil {
		return nil
	}
	// Kubernetes' times are cut to the second, and from another clock.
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
