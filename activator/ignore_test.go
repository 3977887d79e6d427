package activator

import (
	"net/http"
	"testing"
	"time"
)

func TestAnIgnoredPathIsServedButIsNoLoadAndWaitsForNoFirstPod(t *testing.T) {
	revision := Revision{IgnoredPaths: []string{"/metrics", "/debug/*"}}
	r := newRig(t, revision)
	for _, target := range []string{"/metrics", "/metrics?name=up", "/debug/", "/debug/pprof/heap"} {
		r.expectRefusal(r.get(target), "ignore-paths")
	}
	revision.Pods = readyPods(newPod(t, named("a", nil)))
	r.set(revision)
	r.expect(r.get("/metrics"), http.StatusOK, "a")
	if reports := r.options.Meter.Regular(time.Now()).Reports; len(reports) > 0 {
		t.Errorf("the meter has %+v", reports)
	}

	r.set(Revision{IgnoredPaths: revision.IgnoredPaths})
	others := []string{"/metrics/", "/metricsx", "/Metrics", "/debug", "/debug/../work", "/?/metrics"}
	for _, target := range others {
		r.get(target)
	}
	r.awaitLoad(0, float64(len(others)))
}

func TestAPauseAtZeroRefusesThoseThatWaitAndThoseThatCome(t *testing.T) {
	r := newRig(t, Revision{})
	waiting := r.get("/")
	r.awaitLoad(0, 1)
	r.set(Revision{Paused: true})
	r.expectRefusal(waiting, "paused")
	r.expectRefusal(r.get("/"), "paused")

	r.set(Revision{Pods: readyPods(newPod(t, named("a", nil)))})
	r.expect(r.get("/"), http.StatusOK, "a")
}
