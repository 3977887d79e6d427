//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/autoscaler/bucket"
)

func (tr *trial) leader() corev1.Pod {
	lease, err := kube.CoordinationV1().Leases(system).Get(tr.t.Context(), bucket.AutoscalerBucketName(0, 1), metav1.GetOptions{})
	check(tr.t, err)
	name, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	pod, err := kube.CoreV1().Pods(system).Get(tr.t.Context(), name, metav1.GetOptions{})
	check(tr.t, err)
	return *pod
}

func (tr *trial) deletePod(pod corev1.Pod, options metav1.DeleteOptions) {
	check(tr.t, kube.CoreV1().Pods(system).Delete(tr.t.Context(), pod.Name, options))
}

func onlyAutoscalerRestarts(tr *trial) {
	tr.longestCold = patience
	tr.startLimits(false)
	tr.deletePod(tr.leader(), metav1.DeleteOptions{})
	ended := time.Now()
	tr.after = append(tr.after, func() {
		held, _ := tr.await(tr.ebbing.revision, ended, func(n int32) bool { return n < busyPods })
		tr.expect(held >= sceneWindow, "a count fell after %v, within the window", held)
	})
}

func leaderStops(tr *trial) {
	tr.startLimits(true)
	tr.deletePod(tr.leader(), metav1.DeleteOptions{})
}

// leaderIsKilled is a crash of the process, which the kubelet starts again.
func leaderIsKilled(tr *trial) {
	tr.longestCold = 20 * time.Second
	tr.startLimits(true)
	signal(tr.t, tr.leader(), "SIGKILL")
}

// leaderIsLost is the end of its node: it says nothing more, and does not come back.
func leaderIsLost(tr *trial) {
	tr.longestCold = 20 * time.Second
	tr.startLimits(true)
	leader := tr.leader()
	signal(tr.t, leader, "SIGSTOP")
	tr.deletePod(leader, *metav1.NewDeleteOptions(0))
}

// startLimits returns in the middle of a pace, a policy's period and a scale-down-delay. None
// may end early, and where the successor has the history, none may start again either.
func (tr *trial) startLimits(history bool) {
	tr.expectNoWrite()
	if tr.scaler != swellScaler {
		return
	}
	const period, middle, slack = 50 * time.Second, 20 * time.Second, 12 * time.Second
	limited := func(name, setting string) *service {
		return deploy(tr.t, fmt.Sprint(name, time.Now().Unix()), 0, "target=1", "target-utilization-percentage=100", "window=6s", "target-burst-capacity=-1", "max-scale=3", setting)
	}
	delayed := limited("delayed", "scale-down-delay=50s")
	burst := delayed.load(3)
	paced := limited("paced", "scale-up-replicas-per-second=0.02")
	paced.load(3)
	stepped := limited("stepped", `behavior={"scaleUp": {"policies": [{"type": "Pods", "value": 1, "periodSeconds": 50}]}}`)
	stepped.load(3)
	eventually(tr.t, "the delayed service has its pods", delayed.hasPods(3))
	burst.stop()
	stopped := time.Now()
	time.Sleep(middle)

	expectPeriod := func(what string, from time.Time, revision string, moved func(int32) bool) {
		took, did := tr.await(revision, from, moved)
		tr.t.Logf("%s of %v ended after %.1fs", what, period, took.Seconds())
		// A watch dates both ends, and the load ends within a second of each client's last answer.
		tr.expect(did && took > period-2*time.Second && (!history || took < period+slack), "%s has not kept its length", what)
	}
	tr.after = append(tr.after, func() {
		expectPeriod("the pace's wait", tr.since(paced.revision, time.Time{})[0].at, paced.revision, func(n int32) bool { return n > 1 })
		expectPeriod("the policy's period", tr.since(stepped.revision, time.Time{})[1].at, stepped.revision, func(n int32) bool { return n > 2 })
		expectPeriod("the delay", stopped, delayed.revision, func(n int32) bool { return n < 3 })
	})
}
