package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
)

// Release is the release of Knative Serving whose Go module Swell is built on.
// It is also the oldest that Swell supports.
const Release = "1.21"

const newestRelease = "1.24"

// Releases are the releases of Knative Serving that one build of Swell supports.
const Releases = Release + " to " + newestRelease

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
	// The controller stays Knative's, whereas the label of the autoscaler and the activator may be Swell's version.
	label := controller.Labels["app.kubernetes.io/version"]
	release, err := version.ParseMajorMinor(label)
	if err != nil {
		s.fact(topic, "Serving, of an unknown release")
		s.warn(topic, fmt.Sprintf("the controller's version label is %q; make sure that the release is one of %s, which Swell supports", label, Releases))
		return true
	}
	s.fact(topic, "Serving "+label)
	if release.LessThan(version.MustParseMajorMinor(Release)) {
		s.fail(topic, fmt.Sprintf("Serving is %s, and Swell needs %s or later", label, Release))
	} else if release.GreaterThan(version.MustParseMajorMinor(newestRelease)) {
		s.warn(topic, fmt.Sprintf("Serving is %s, which is newer than the releases that Swell supports (%s); try it on a spare cluster first", label, Releases))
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
