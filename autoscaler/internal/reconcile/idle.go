package reconcile

import (
	"time"

	"github.com/swell/swell/collector"
)

// idleSinceKey is an annotation of the PodAutoscaler's status, in RFC 3339. It holds the time of the last request, so that idle-timeout outlasts a restart.
const idleSinceKey = "autoscaling.knative.dev/idle-since"

// storedIdleSince returns the stored time, or zero if it is absent, malformed or in the future.
func storedIdleSince(v *view) time.Time {
	since, err := time.Parse(time.RFC3339, v.pa.Status.Annotations[idleSinceKey])
	if err != nil || since.After(v.now) {
		return time.Time{}
	}
	return since
}

// storeIdleSince updates the annotation, rounded up to the second.
func storeIdleSince(v *view) {
	status, since := &v.pa.Status, v.status.IdleSince
	switch {
	case since.IsZero():
		delete(status.Annotations, idleSinceKey)
	case since.Sub(storedIdleSince(v)).Abs() > collector.Linger: // Two autoscalers date the same request a little differently.
		if status.Annotations == nil {
			status.Annotations = map[string]string{}
		}
		status.Annotations[idleSinceKey] = since.Add(time.Second - 1).UTC().Format(time.RFC3339)
	}
}
