package hpa

import (
	"cmp"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/reconciler/autoscaling/hpa/resources"

	"github.com/swell/swell/config/settings"
)

// desired is Knative's own HorizontalPodAutoscaler with Swell's settings on top.
func desired(pa *v1alpha1.PodAutoscaler, s settings.HPA) *autoscalingv2.HorizontalPodAutoscaler {
	good := &v1alpha1.PodAutoscaler{ObjectMeta: pa.ObjectMeta, Spec: pa.Spec}
	good.Annotations = s.Annotations
	hpa := resources.MakeHPA(good, &autoscalerconfig.Config{MinScale: s.MinScale, MaxScale: s.MaxScale})
	hpa.Annotations = pa.Annotations

	// No delay or policy may keep the pods of a revision that no route reaches.
	if pa.Spec.Reachability == v1alpha1.ReachabilityUnreachable {
		s.Down = autoscalingv2.HPAScalingRules{}
	}
	knatives := cmp.Or(hpa.Spec.Behavior, &autoscalingv2.HorizontalPodAutoscalerBehavior{})
	up, down := overlay(knatives.ScaleUp, s.Up), overlay(knatives.ScaleDown, s.Down)
	// Even an empty behavior would make Kubernetes use another algorithm.
	if up != nil || down != nil {
		hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: up, ScaleDown: down}
	}
	return hpa
}

// overlay keeps Knative's window where ours is not set. It returns nil if nothing is.
func overlay(knatives *autoscalingv2.HPAScalingRules, ours autoscalingv2.HPAScalingRules) *autoscalingv2.HPAScalingRules {
	if knatives != nil && ours.StabilizationWindowSeconds == nil {
		ours.StabilizationWindowSeconds = knatives.StabilizationWindowSeconds
	}
	if equality.Semantic.DeepEqual(ours, autoscalingv2.HPAScalingRules{}) {
		return nil
	}
	return &ours
}

func hasTolerance(spec *autoscalingv2.HorizontalPodAutoscalerSpec) bool {
	has := func(rules *autoscalingv2.HPAScalingRules) bool { return rules != nil && rules.Tolerance != nil }
	return spec.Behavior != nil && (has(spec.Behavior.ScaleUp) || has(spec.Behavior.ScaleDown))
}
