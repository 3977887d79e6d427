//go:build e2e

package e2e

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// moduleVersions holds how the version of knative.dev/serving begins in each Knative release.
var moduleVersions = map[string]string{"1.21": "v0.48.", "1.24": "v0.51."}

// runningStockPrograms returns, for each of Knative's programs, the module versions that its processes were built from.
// On the test cluster, the tests share their process namespace with the node.
func runningStockPrograms(t *testing.T) map[string][]string {
	executables, err := filepath.Glob("/proc/[0-9]*/exe")
	check(t, err)
	versions := map[string][]string{}
	for _, executable := range executables {
		info, err := buildinfo.ReadFile(executable)
		if err != nil {
			continue // The process has ended, or is no Go program.
		}
		if program, stock := strings.CutPrefix(info.Path, "knative.dev/serving/cmd/"); stock {
			versions[program] = append(versions[program], info.Main.Version)
		}
	}
	return versions
}

func TestTheStockComponentsAreOfTheChosenRelease(t *testing.T) {
	if os.Getenv("OWN_CLUSTER") == "" {
		t.Skip("only on the test cluster")
	}
	t.Parallel()
	_, err := deploy(t, "stock", 0, "min-scale=1").get(t.Context(), 0)
	check(t, err)

	chosen := os.Getenv("KNATIVE")
	releases := map[string]string{"controller": "1.21", "webhook": chosen, "queue": chosen}
	if installedScaler(t) == knativeScaler {
		releases["activator"], releases["autoscaler"], releases["autoscaler-hpa"] = chosen, chosen, chosen
	}
	running := runningStockPrograms(t)
	t.Log(running)
	for program, release := range releases {
		if len(running[program]) == 0 {
			t.Errorf("Knative's %s is not running", program)
		}
		for _, version := range running[program] {
			if want, known := moduleVersions[release]; !known || !strings.HasPrefix(version, want) {
				t.Errorf("Knative's %s is built from %s, which is not the release %q", program, version, release)
			}
		}
	}
}

// The test cluster's stock Deployments have the variable, and Swell's take their place.
func TestSwellRunsWithoutKubernetesMinVersion(t *testing.T) {
	t.Parallel()
	pods, err := kube.CoreV1().Pods(system).List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/part-of=swell"})
	check(t, err)
	if len(pods.Items) == 0 {
		t.Fatal("Swell has no pods")
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			for _, variable := range container.Env {
				if variable.Name == "KUBERNETES_MIN_VERSION" {
					t.Errorf("the pod %s has %s", pod.Name, variable.Name)
				}
			}
		}
	}
}
