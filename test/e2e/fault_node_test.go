//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// The faults in this file act on the node. They work only inside the test cluster's own namespaces.

func clusterFile(name string) string { return filepath.Join(os.Getenv("CLUSTER_STATE"), name) }

// requireOwnNode fails unless the first process that we can see is the test cluster's.
func requireOwnNode(t *testing.T) {
	first, err := os.ReadFile("/proc/1/cmdline")
	if state := os.Getenv("CLUSTER_STATE"); err != nil || state == "" || !strings.Contains(string(first), "node.sh\x00"+state) {
		t.Fatal("the faults run only inside the test cluster; see make faults")
	}
}

func onNode(t *testing.T, program string, args ...string) {
	t.Helper()
	check(t, runToEnd(context.WithoutCancel(t.Context()), program, args...))
}

// signal reaches a pod's process without Kubernetes' knowledge.
func signal(t *testing.T, pod corev1.Pod, name string) {
	t.Helper()
	id := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	onNode(t, "ctr", "--namespace", "k8s.io", "tasks", "kill", "--signal", name, id)
}

// drop loses the TCP packets between pods that match, until mend is called or the test ends.
func drop(t *testing.T, match ...string) (mend func()) {
	t.Helper()
	rule := func(action string) {
		onNode(t, "iptables", append([]string{"--wait", action, "FORWARD", "--jump", "DROP", "--protocol", "tcp"}, match...)...)
	}
	rule("--insert")
	mend = sync.OnceFunc(func() { rule("--delete") })
	t.Cleanup(mend)
	return mend
}

// killAPIServer keeps it away until restore is called, which returns once it is ready.
func killAPIServer(t *testing.T) (restore func()) {
	t.Helper()
	text, err := os.ReadFile(clusterFile("api.pid"))
	check(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	check(t, err)
	check(t, os.WriteFile(clusterFile("api-away"), nil, 0o600))
	restore = sync.OnceFunc(func() {
		check(t, os.Remove(clusterFile("api-away")))
		eventually(t, "the API server is ready", func() (bool, string) {
			answer, err := kube.Discovery().RESTClient().Get().AbsPath("/readyz").DoRaw(context.WithoutCancel(t.Context()))
			return err == nil, string(answer)
		})
	})
	t.Cleanup(restore)
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	return restore
}
