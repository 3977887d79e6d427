package reconcile

import (
	"github.com/swell/swell/autoscaler/internal/checkpoint"
	"github.com/swell/swell/autoscaler/internal/shared"
)

// eventCheckpointIgnored is the reason of the Event for a checkpoint that cannot be used.
const eventCheckpointIgnored = "CheckpointIgnored"

// inherit lets a tracked revision start from what its service has learned. It returns the warning of a checkpoint that was ignored.
func (r *Reconciler) inherit(v *view) []shared.Warning {
	warning := r.Checkpoints.Observe(checkpoint.Revision{
		Key: v.key(), UID: v.pa.UID, Service: checkpoint.ServiceOf(v.pa),
		InUse: !v.settings.Spec.Unreachable || v.scale.Replicas > 0,
	})
	if warning == "" {
		return nil
	}
	return []shared.Warning{{Reason: eventCheckpointIgnored, Message: warning}}
}
