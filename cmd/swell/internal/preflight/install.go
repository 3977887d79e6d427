package preflight

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Release is the release of Knative Serving whose Go module Swell is built on.
const Release = "1.21"

var minorVersion = regexp.MustCompile(`^v?(\d+\.\d+)`)

// version reports whether Knative is there at all.
func (s *survey) version(ctx context.Context) bool {
	const topic = "Knative"
	controller := s.components["controller"]
	if controller == nil {
		message := "found no Knative Serving in the namespace " + system
		// With no right to look elsewhere, that much is still true.
		elsewhere, err := s.apps.Deployments("").List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=knative-serving,app.kubernetes.io/component=controller"})
		if err == nil && len(elsewhere.Items) > 0 {
			message = fmt.Sprintf("it runs in the namespace %s, and Swell needs it in %s", elsewhere.Items[0].Namespace, system)
		}
		s.fail(topic, message)
		return false
	}
	version := controller.Labels["app.kubernetes.io/version"]
	switch minor := minorVersion.FindStringSubmatch(version); {
	case minor == nil:
		s.fact(topic, "Serving, of an unknown release")
		s.warn(topic, fmt.Sprintf("the controller's version label is %q; make sure that it is %s, which Swell is built for", version, Release))
	case minor[1] != Release:
		s.fact(topic, "Serving "+version)
		s.fail(topic, fmt.Sprintf("Serving is %s, and Swell is built for %s and tested only there", version, Release))
	default:
		s.fact(topic, "Serving "+version)
	}
	return true
}

// scalers says whose autoscaler and activator run, and what an install would do to them.
func (s *survey) scalers() {
	const topic = "Scaler"
	var parts []string
	replicated := false
	for _, name := range []string{"autoscaler", "activator"} {
		d := s.components[name]
		if d == nil {
			s.fail(topic, "the Deployment "+name+" is missing")
			continue
		}
		owner, replicas := "Knative's", ptr.Deref(d.Spec.Replicas, 1)
		if d.Spec.Template.Labels["app.kubernetes.io/part-of"] == "swell" {
			owner = "Swell's"
		} else if name == "autoscaler" && replicas > 1 {
			replicated = true
		}
		parts = append(parts, fmt.Sprintf("%s %s (%d/%d ready)", owner, name, d.Status.ReadyReplicas, replicas))
		if d.Status.ReadyReplicas == 0 {
			s.warn(topic, "the "+name+" has no ready pod")
		}
	}
	if s.components["swell-shadow"] != nil {
		parts = append(parts, "Swell's shadow")
	}
	s.fact(topic, strings.Join(parts, ", "))
	if replicated {
		s.warn(topic, "the autoscaler has several replicas; install with config/ha/, so that NATS and the collector do too")
	}
	for _, name := range slices.Sorted(maps.Keys(s.components)) {
		if strings.Contains(name, "keda") {
			s.warn(topic, name+" may serve the hpa class; if so, leave config/autoscaler-hpa.yaml out of the install")
		}
	}
}

func (s *survey) operator() {
	const topic = "Operator"
	for _, owner := range s.components["controller"].OwnerReferences {
		if owner.Kind == "KnativeServing" {
			s.fact(topic, fmt.Sprintf("the KnativeServing %q owns the components", owner.Name))
			s.warn(topic, "it puts its own images back; override them in the KnativeServing, as docs/install.md says")
			return
		}
	}
	s.fact(topic, "not in use")
}
