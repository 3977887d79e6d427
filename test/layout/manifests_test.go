package layout

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// objects reads every object as a Deployment, which gives the others' kind and name too.
func objects(t *testing.T, pattern string) []appsv1.Deployment {
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("%s: no files (%v)", pattern, err)
	}
	var all []appsv1.Deployment
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(data))); ; {
			var object appsv1.Deployment
			if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			all = append(all, object)
		}
	}
	return all
}

func TestEveryContainerIsLockedDownProbedAndSized(t *testing.T) {
	isTrue := func(b *bool) bool { return b != nil && *b }
	for _, object := range objects(t, root+"/config/*.yaml") {
		if object.Kind == "Secret" || object.Name == "config-autoscaler" {
			t.Errorf("%s %s must not be shipped", object.Kind, object.Name)
		}
		pod := object.Spec.Template.Spec
		for i, c := range slices.Concat(pod.Containers, pod.InitContainers) {
			security := c.SecurityContext
			if security == nil || !isTrue(security.RunAsNonRoot) || !isTrue(security.ReadOnlyRootFilesystem) {
				t.Errorf("%s may run as root or write to its image", c.Name)
			}
			if c.Resources.Requests.Cpu().IsZero() || c.Resources.Requests.Memory().IsZero() {
				t.Errorf("%s lacks a request", c.Name)
			}
			if i < len(pod.Containers) && (c.ReadinessProbe == nil || c.LivenessProbe == nil) {
				t.Errorf("%s lacks a probe", c.Name)
			}
		}
	}
}

func TestOurDeploymentsFitThePlaceOfKnatives(t *testing.T) {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "knative.dev/serving").Output()
	if err != nil {
		t.Fatal(err)
	}
	type fit struct {
		Name, Account, Container, CPU string
		Replicas                      *int32
		Grace                         *int64
		Selector                      map[string]string
		Ports                         []corev1.ContainerPort
	}
	fitOf := func(file string) fit {
		d := objects(t, file)[0]
		pod := d.Spec.Template.Spec
		c := pod.Containers[0]
		c.Ports = slices.DeleteFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == "explain" })
		slices.SortFunc(c.Ports, func(a, b corev1.ContainerPort) int { return strings.Compare(a.Name, b.Name) })
		return fit{
			d.Name, pod.ServiceAccountName, c.Name, c.Resources.Requests.Cpu().String(),
			d.Spec.Replicas, pod.TerminationGracePeriodSeconds, d.Spec.Selector.MatchLabels, c.Ports,
		}
	}
	for name, theirs := range map[string]string{
		"activator.yaml": "core/deployments/activator.yaml", "autoscaler.yaml": "core/deployments/autoscaler.yaml", "autoscaler-hpa.yaml": "hpa-autoscaling/controller.yaml",
	} {
		ours, stock := fitOf(root+"/config/"+name), fitOf(strings.TrimSpace(string(module))+"/config/"+theirs)
		if !reflect.DeepEqual(ours, stock) {
			t.Errorf("got  %+v\nwant %+v", ours, stock)
		}
	}
}
