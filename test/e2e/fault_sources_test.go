//go:build e2e

package e2e

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// oneNATSServerDies takes each in turn, so that every client loses its own.
func oneNATSServerDies(tr *trial) {
	tr.expectNoRestart()
	tr.longestCold = 5 * time.Second
	for i, server := range livePods(tr.t, system, "app=swell-nats") {
		if i > 0 {
			tr.lasts(15 * time.Second)
			scaleComponent(tr.t, "swell-nats", 3)
		}
		signal(tr.t, server, "SIGSTOP")
		tr.deletePod(server, *metav1.NewDeleteOptions(0))
	}
}

func allOfNATSIsGone(tr *trial) {
	tr.expectNoRestart()
	tr.longestCold, tr.coldGap = 5*time.Second, 40*time.Second
	start := stopComponent(tr.t, "swell-nats")
	tr.lasts(3 * time.Minute)
	eventually(tr.t, "a Warning says who is silent", event(tr.t, namespace, tr.steady[0].revision, corev1.EventTypeWarning, "is silent"))
	start()
}

// activatorIsKilled excuses the requests that it held, and those that the ingress sent it before it heard.
func activatorIsKilled(tr *trial) {
	const heard = 5 * time.Second
	tr.lasts(2 * time.Second)
	signal(tr.t, livePods(tr.t, system, "app=activator")[0], "SIGKILL")
	killed, open := time.Now(), 0
	tr.excused = func(f failure) bool {
		if f.sent.Before(killed) {
			open++
		}
		// Two of the steady services go through the two activators.
		return f.service != tr.steady[0] && f.service != tr.ebbing && f.sent.Before(killed.Add(heard)) && open < 2*busyClients
	}
	tr.t.Cleanup(func() { tr.t.Logf("%d of the failed requests were open at the time", open) })
	tr.lasts(heard)
}

// activatorIsCutOff ends with the activator's end, of which NATS carries no word.
func activatorIsCutOff(tr *trial) {
	tr.longestCold = 5 * time.Second
	activator := livePods(tr.t, system, "app=activator")[0]
	mend := drop(tr.t, "--source", activator.Status.PodIP, "--dport", "4222")
	tr.lasts(3 * sceneWindow)
	eventually(tr.t, "a Warning names it", event(tr.t, namespace, tr.steady[1].revision, corev1.EventTypeWarning, activator.Name+" is silent"))
	tr.deletePod(activator, metav1.DeleteOptions{})
	eventually(tr.t, "it is gone", func() (bool, string) {
		_, err := kube.CoreV1().Pods(system).Get(tr.t.Context(), activator.Name, metav1.GetOptions{})
		return err != nil, ""
	})
	mend()
}

func podsCannotBeScraped(tr *trial) {
	mend := drop(tr.t, "--dport", "9090")
	tr.lasts(4 * sceneWindow)
	says := func() (bool, string) {
		pa, err := serving.AutoscalingV1alpha1().PodAutoscalers(namespace).Get(tr.t.Context(), tr.steady[0].revision, metav1.GetOptions{})
		check(tr.t, err)
		return pa.Status.GetCondition("PodsScraped").IsFalse() && pa.IsReady(), fmt.Sprint(pa.Status.Conditions)
	}
	said, conditions := says()
	warned, events := event(tr.t, namespace, tr.steady[0].revision, corev1.EventTypeWarning, "cannot scrape")()
	tr.expect(said && warned, "the PodAutoscaler does not say why: %s; %s", conditions, events)
	mend()
	tr.after = append(tr.after, func() {
		said, conditions := says()
		tr.expect(!said, "the PodAutoscaler still says so: %s", conditions)
	})
}

func collectorIsLost(tr *trial) {
	collector := livePods(tr.t, system, "app=swell-collector")[0]
	signal(tr.t, collector, "SIGSTOP")
	tr.deletePod(collector, *metav1.NewDeleteOptions(0))
}

func apiServerIsAway(tr *trial) {
	tr.expectNoRestart()
	tr.longestCold = time.Minute
	restore := killAPIServer(tr.t)
	tr.lasts(time.Minute)
	restore()
	tr.writable = time.Now()
	// The ingress's watches back off for up to a minute, and would fail requests of the next fault.
	tr.t.Cleanup(func() { time.Sleep(time.Until(tr.writable.Add(time.Minute))) })
}
