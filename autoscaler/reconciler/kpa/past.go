package kpa

import (
	"bytes"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	p := &decider.Past{Changed: latest(v.scale.changed)}
	_ = v.pods.ProcessPods(func(pod *corev1.Pod) { p.Started = append(p.Started, latest(pod.CreationTimestamp.Time)) },
		func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }) // A lister cannot fail to list.
	return p
}

// replicasChanged is when the owner of spec.replicas last wrote. It is zero if that is not recorded.
func replicasChanged(entries []metav1.ManagedFieldsEntry) (changed time.Time) {
	for _, entry := range entries {
		if entry.Subresource != "status" && entry.Time != nil && entry.Time.After(changed) &&
			entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:replicas"`)) {
			changed = entry.Time.Time
		}
	}
	return changed
}
