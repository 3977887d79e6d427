package settings

import (
	"fmt"
	"slices"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/swell/swell/autoscaler/decider"
)

// The reasons of warnings, as Events give them.
const (
	ReasonIgnored = "IgnoredSetting"
	ReasonSlow    = "SlowRollOut"
)

// Warning is a setting that is taken, but is unlikely to do what its author meant.
type Warning struct {
	Reason string
	// Key is the one to change, and Message names it too.
	Key, Message string
}

// Warnings returns those that the ConfigMap earns by itself.
func (c Cluster) Warnings() []Warning {
	v := layered(c, Annotations{})
	return slices.Concat(c.ignored, inConfigMap.overridden(c.good, v), inConfigMap.idleOverrides(c.good, v), inConfigMap.slowRollOut(c.good, v.spec))
}

// Warnings returns those of a revision, without those that the ConfigMap earns by itself.
func Warnings(cluster Cluster, annotations Annotations) []Warning {
	v := layered(cluster, annotations)
	warnings := slices.Concat(annotations.ignored, inAnnotations.overridden(annotations.good, v))
	switch class(cluster, annotations) {
	case autoscaling.KPA:
		return slices.Concat(warnings, objectiveOverrides(annotations.good, v), inAnnotations.idleOverrides(annotations.good, v), inAnnotations.slowRollOut(annotations.good, v.spec))
	case autoscaling.HPA:
		// Kubernetes goes to its minimum at once, and keeps neither of the last two limits.
		spec := v.spec
		spec.InitialScale, spec.ClusterPace, spec.MaxPending = max(spec.InitialScale, spec.MinScale), 0, 0
		return slices.Concat(warnings, lostOnHPA(cluster, annotations, v), inAnnotations.slowRollOut(annotations.good, spec))
	}
	return nil // Another autoscaler has its own keys.
}

func ignoredKey(name, why string) Warning {
	return Warning{ReasonIgnored, name, fmt.Sprintf("%.320s does nothing: %s", printable(name), why)}
}

// overridden finds plain keys that lose to the behavior beside them.
func (p place) overridden(l layer, v *values) []Warning {
	var warnings []Warning
	shared := v.shared()
	for _, k := range table {
		if name, found := p.find(k, l); found && shared[k.name()].Via == behaviorKey && shared[k.name()].Source == p.source {
			warnings = append(warnings, ignoredKey(name, "behavior sets the same; remove one of the two"))
		}
	}
	return warnings
}

// lostOnHPA finds the settings that a HorizontalPodAutoscaler has no way to say.
func lostOnHPA(cluster Cluster, annotations Annotations, v *values) []Warning {
	const why = "the hpa class has no such setting"
	var warnings []Warning
	for _, k := range table {
		if name, found := inAnnotations.find(k, annotations.good); found && !k.hpa {
			warnings = append(warnings, ignoredKey(name, why+"; remove it, or use the default class"))
		} else if name, found := inConfigMap.find(k, cluster.good); found && k.swell && !k.hpa && (isLimit(cluster.good[name]) || k.name() == "paused" && v.spec.Pause != decider.Pause{}) {
			warnings = append(warnings, ignoredKey(name, why+", so config-autoscaler does not limit this revision"))
		}
	}
	if _, obstacle := withPace(v.spec.UpRules, v.spec.Pace); obstacle != "" {
		warnings = append(warnings, ignoredKey(prefix+paceSpellings[0], obstacle))
	}
	_, hasTarget := annotations.good[autoscaling.TargetAnnotationKey]
	if metric := annotations.good[autoscaling.MetricAnnotationKey]; !hasTarget && metric != "" && metric != autoscaling.CPU {
		warnings = append(warnings, ignoredKey(autoscaling.MetricAnnotationKey, "without a target, Kubernetes aims for 80% CPU; set "+autoscaling.TargetAnnotationKey))
	}
	return warnings
}

func isLimit(text string) bool {
	n, _ := finite(text)
	d, _ := time.ParseDuration(text)
	return n > 0 || d > 0
}
