//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/swell/swell/test/wait"
)

func TestThePreflightFindsLiveMistakesAndRunsAsAPluginOfKubectl(t *testing.T) {
	t.Parallel()
	s := deploy(t, "mistaken", 0, "tolerancy=5%", "window=6s")
	kubectl(t, "-n", namespace, "annotate", "revision", s.revision, prefix+"policy=fast")

	dir := t.TempDir()
	for _, name := range []string{"kubectl-swell", "kubectl_complete-swell"} {
		check(t, os.Symlink(os.Getenv("SWELL"), filepath.Join(dir, name)))
	}
	plugin := func(args ...string) (string, error) {
		command := wait.Command(t, "kubectl", args...)
		command.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"))
		output, err := command.CombinedOutput()
		return string(output), err
	}

	text, err := plugin("swell", "check", "--cluster", "-n", namespace)
	t.Log(text)
	for _, want := range []string{"\nKubernetes v1.", "Swell's autoscaler (", "Swell's activator (", "system-internal-tls is ", "mesh-compatibility-mode is ",
		"service " + namespace + "/mistaken: warning: " + prefix + "tolerancy does nothing",
		"revision " + namespace + "/" + s.revision + ": error: " + prefix + `policy is "fast"`} {
		if strings.Count(text, want) != 1 {
			t.Errorf("want once: %s", want)
		}
	}
	if err == nil || strings.Contains(text, "not checked") || strings.Contains(text, s.revision+": warning") {
		t.Errorf("want an error, all checked, and no warning repeated for the revision; got %v", err)
	}

	if text, err := swell(t, "check", "--cluster", "--kubeconfig", kubeconfigOf(t, "nobody")); err != nil || !strings.Contains(text, "services: warning: not checked: ") {
		t.Errorf("with no rights: %v: %s", err, text)
	}
	if text, err := plugin("__complete", "swell", "explain", "-n", namespace, "mist"); err != nil || !strings.Contains("\n"+text, "\nmistaken\n") {
		t.Errorf("completing a service's name: %v: %s", err, text)
	}
}
