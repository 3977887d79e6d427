package kpa

import (
	"context"
	"slices"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"

	"github.com/swell/swell/config/settings"
)

// The reasons of Swell's Events.
const (
	eventScaled         = "Scaled"
	eventInvalidSetting = "InvalidSetting"
	eventLoadMissing    = "LoadMissing"
	eventLastPodKept    = "LastPodKept"
)

type warning struct {
	reason, message string
}

func invalidSetting(problem settings.Problem) warning {
	return warning{eventInvalidSetting, problem.Error() + ". The last good value, or else the default, stays."}
}

// announce says why the count changed. The recorder limits the rate of Events; the log has every change.
func announce(ctx context.Context, v *view, next plan) {
	logging.FromContext(ctx).Infow("Scaled", zap.Int32("from", v.scale.replicas), zap.Int32("to", next.replicas),
		zap.Int32("ready", v.ready), zap.String("reason", next.reason))
	controller.GetEventRecorder(ctx).Eventf(v.pa, corev1.EventTypeNormal, eventScaled,
		"From %d to %d: %s", v.scale.replicas, next.replicas, next.reason)
}

// warn emits each warning once for as long as it applies.
func warn(ctx context.Context, v *view, next plan) {
	var warnings []warning
	for _, problem := range v.problems {
		warnings = append(warnings, invalidSetting(problem))
	}
	if v.status.Outage && next.replicas > v.settings.Spec.MinScale {
		warnings = append(warnings, warning{eventLoadMissing, "The count may grow but not fall: " + v.status.Load.Missing})
	}
	if next.stuck != "" {
		warnings = append(warnings, warning{eventLastPodKept, "The last pod stays: " + next.stuck})
	}
	for _, w := range warnings {
		if !slices.Contains(v.memory.warned, w) {
			logging.FromContext(ctx).Warn(w.message)
			controller.GetEventRecorder(ctx).Event(v.pa, corev1.EventTypeWarning, w.reason, w.message)
		}
	}
	v.memory.warned = warnings
}
