//go:build e2e

package e2e

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// revisionIsMadeAgain gives the first one load that its window and its delay would keep for minutes.
func revisionIsMadeAgain(tr *trial) {
	name, settings := "again-"+tr.scaler, []string{"target=10", "target-utilization-percentage=100", "target-burst-capacity=-1"}
	first := deploy(tr.t, name, 0, append(settings, "window=2m", "scale-down-delay=10m")...)
	traffic := first.load(busyClients)
	eventually(tr.t, "the first has its pods", first.hasPods(busyPods))
	traffic.stop()
	first.remove()
	eventually(tr.t, "it is gone", func() (bool, string) { return tr.replicas(first.revision) < 0, "" })
	second := deploy(tr.t, name, 0, append(settings, "window=6s")...)
	tr.after = append(tr.after, func() {
		took, zero := tr.await(second.revision, tr.began, func(n int32) bool { return n == 0 })
		counts := tr.since(second.revision, tr.began)
		tr.expect(second.revision == first.revision && zero && !slices.ContainsFunc(counts, func(c count) bool { return c.replicas > 1 }),
			"%s, after %s, had the counts %v", second.revision, first.revision, counts)
		tr.t.Logf("the second was at zero %.1fs after it was made", tr.began.Add(took).Sub(counts[0].at).Seconds())
	})
}

// oldRevisionCrashes has a pod that is ready now and then, but never for a window.
func oldRevisionCrashes(tr *trial) {
	service := deploy(tr.t, "crashing-"+tr.scaler, 0, "LIFETIME=15s", "window=20s", "min-scale=1")
	old := service.revision
	patch := []byte(`[{"op": "remove", "path": "/spec/template/spec/containers/0/env"}]`)
	_, err := serving.ServingV1().Services(namespace).Patch(tr.t.Context(), service.name, types.JSONPatchType, patch, metav1.PatchOptions{})
	check(tr.t, err)
	service.awaitReady()
	replaced := time.Now()
	tr.after = append(tr.after, func() {
		took, zero := tr.await(old, replaced, func(n int32) bool { return n == 0 })
		if tr.expect(zero, "%s did not reach zero within %v", old, patience); zero {
			tr.t.Logf("%s was at zero %.1fs after it lost its route", old, took.Seconds())
		}
	})
}
