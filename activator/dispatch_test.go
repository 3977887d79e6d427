package activator

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

func TestARequestIsHeldUntilAStartingPodPassesItsProbe(t *testing.T) {
	r := newRig(t, Revision{})
	held := r.get("/")
	r.awaitLoad(0, 1)

	p := newPod(t, named("a", nil))
	p.unready.Store(true)
	r.set(Revision{Pods: Pods{Starting: []string{p.address}}})
	wait.For(t, "the pod is probed again", func() bool { return p.probes.Load() >= 2 })
	r.awaitLoad(0, 1)

	p.unready.Store(false)
	r.expect(held, http.StatusOK, "a")
	r.awaitLoad(0, 0)
}

func TestAPodThatHangsOnItsProbeDelaysNoOther(t *testing.T) {
	var asked atomic.Int32
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		<-r.Context().Done()
	}))
	t.Cleanup(hung.Close)
	starting := []string{hung.Listener.Addr().String()}
	r := newRig(t, Revision{Pods: Pods{Starting: starting}})
	wait.For(t, "the probe hangs", func() bool { return asked.Load() > 0 })
	r.set(Revision{Pods: Pods{Starting: append(starting, newPod(t, named("a", nil)).address)}})
	r.expect(r.get("/"), http.StatusOK, "a")
}

func TestAPodThatTurnsUnreadyGetsNoRequestUntilItPassesAgain(t *testing.T) {
	p := newPod(t, named("a", nil))
	r := newRig(t, Revision{Pods: readyPods(p)})
	r.expect(r.get("/"), http.StatusOK, "a")

	p.unready.Store(true)
	r.set(Revision{Pods: Pods{Starting: []string{p.address}}})
	held := r.get("/")
	r.awaitLoad(0, 1)
	p.unready.Store(false)
	r.expect(held, http.StatusOK, "a")
}

func TestNoPodGetsMoreThanItsConcurrency(t *testing.T) {
	for _, concurrency := range []int{1, 3, 5} {
		release := make(chan struct{})
		var over atomic.Bool
		var pods []*testPod
		for range 3 {
			var running atomic.Int32
			pods = append(pods, newPod(t, func(w http.ResponseWriter, r *http.Request) {
				if int(running.Add(1)) > concurrency {
					over.Store(true)
				}
				defer running.Add(-1)
				named("a", release)(w, r)
			}))
		}
		r := newRig(t, Revision{Concurrency: concurrency, Pods: readyPods(pods...)})
		var answers []<-chan answer
		for range 100 {
			answers = append(answers, r.get("/hold"))
		}
		r.awaitLoad(float64(3*concurrency), float64(100-3*concurrency))
		close(release)
		for _, a := range answers {
			r.expect(a, http.StatusOK, "a")
		}
		if over.Load() {
			t.Errorf("a pod ran more than %d requests", concurrency)
		}
	}
}

func TestAWaitingRequestTakesTheFirstSlotThatIsFreeAnywhere(t *testing.T) {
	release := make(chan struct{})
	a, b := newPod(t, named("a", release)), newPod(t, named("b", release))
	r := newRig(t, Revision{Concurrency: 1, Pods: readyPods(a)})
	long := r.get("/hold")
	r.awaitLoad(1, 0)
	short := r.get("/")
	r.awaitLoad(1, 1)

	// The pod of the long request is on its way out, and still finishes it.
	r.set(Revision{Concurrency: 1, Pods: readyPods(b)})
	r.expect(short, http.StatusOK, "b")
	if running := r.Running(key, a.address); running != 1 {
		t.Errorf("%d requests run on the first pod, want 1", running)
	}
	close(release)
	r.expect(long, http.StatusOK, "a")
}

func TestWaitingRequestsAreServedInOrder(t *testing.T) {
	order := make(chan string, 5)
	r := newRig(t, Revision{Concurrency: 1})
	for i := range cap(order) {
		r.get(fmt.Sprint("/", i))
		r.awaitLoad(0, float64(i+1))
	}
	r.set(Revision{Concurrency: 1, Pods: readyPods(newPod(t, func(_ http.ResponseWriter, r *http.Request) { order <- r.URL.Path }))})
	for i := range cap(order) {
		if got := wait.Receive(t, "a request", order); got != fmt.Sprint("/", i) {
			t.Errorf("request %d was %s", i, got)
		}
	}
}

func TestRequestsWithoutALimitAreSpread(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	pods := []*testPod{newPod(t, named("a", release)), newPod(t, named("b", release)), newPod(t, named("c", release))}
	r := newRig(t, Revision{Pods: readyPods(pods...)})
	r.awaitUsable(3)
	for range 12 {
		r.get("/hold")
	}
	r.awaitLoad(12, 0)
	for _, p := range pods {
		if running := r.Running(key, p.address); running != 4 {
			t.Errorf("a pod runs %d requests, want 4", running)
		}
	}
}

func TestARequestGoesToAnotherPodWithItsBodyWhenADialFails(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }
	dead, alive := newPod(t, echo), newPod(t, echo)
	r := newRig(t, Revision{Pods: readyPods(dead)})
	r.awaitUsable(1)
	dead.Close()

	held := r.send(r.request(http.MethodPost, "/", strings.NewReader("payload")))
	r.awaitLoad(0, 1)
	r.set(Revision{Pods: readyPods(dead, alive)})
	r.expect(held, http.StatusOK, "payload")
}

func TestInAMeshRequestsGoThroughTheService(t *testing.T) {
	sidecar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(sidecar.Close)
	release := make(chan struct{})
	service := newPod(t, named("service", release))
	r := newRig(t, Revision{Concurrency: 2, Pods: Pods{Ready: []string{sidecar.Listener.Addr().String()}, Service: service.address}})
	answers := []<-chan answer{r.get("/hold"), r.get("/hold"), r.get("/hold")}
	r.awaitLoad(2, 1)
	close(release)
	for _, a := range answers {
		r.expect(a, http.StatusOK, "service")
	}

	direct := newPod(t, named("pod", nil))
	r.set(Revision{Concurrency: 2, Pods: Pods{Ready: []string{direct.address}, Service: service.address}})
	r.expect(r.get("/"), http.StatusOK, "pod")
}

func TestARequestStopsWaiting(t *testing.T) {
	t.Run("when its client leaves", func(t *testing.T) {
		r := newRig(t, Revision{})
		ctx, leave := context.WithCancel(t.Context())
		r.send(r.request(http.MethodGet, "/", nil).WithContext(ctx))
		r.awaitLoad(0, 1)
		leave()
		r.awaitLoad(0, 0)
	})
	t.Run("when its time is up", func(t *testing.T) {
		r := newRig(t, Revision{Timeout: 50 * time.Millisecond})
		r.expect(r.get("/"), http.StatusGatewayTimeout, "activator request timeout")
		r.awaitLoad(0, 0)
	})
	t.Run("when its revision is deleted", func(t *testing.T) {
		r := newRig(t, Revision{})
		held := r.get("/")
		r.awaitLoad(0, 1)
		r.Remove(key)
		r.expect(held, http.StatusServiceUnavailable, "the revision was deleted\n")
		r.expect(r.get("/"), http.StatusNotFound, "revision \"default/hello\" is not known\n")
	})
}

func TestAMeshThatIsDeclaredIsNotProbedFor(t *testing.T) {
	direct, service := newPod(t, named("pod", nil)), newPod(t, named("service", nil))
	r := newRig(t, Revision{Pods: Pods{Ready: []string{direct.address}, Service: service.address, ServiceOnly: true}})
	if r.expect(r.get("/"), http.StatusOK, "service"); direct.probes.Load() > 0 {
		t.Error("a pod was probed")
	}
}

func TestARetiredPodGetsNoMoreRequests(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	first, second := newPod(t, named("first", release)), newPod(t, named("second", release))
	// Pods are retired by their host, and filled in the order of their addresses.
	second.address = strings.Replace(second.address, "127.0.0.1", "localhost", 1)
	r := newRig(t, Revision{Concurrency: 2, Pods: readyPods(first, second)})
	r.awaitUsable(2)
	r.get("/hold")
	r.awaitLoad(1, 0)
	r.expect(r.get("/"), http.StatusOK, "first")
	r.awaitLoad(1, 0)

	if got := r.Answer(collector.Survey{Key: key, Retire: []string{"127.0.0.1"}}); len(got) != 1 || got["127.0.0.1"] != 1 {
		t.Errorf("got %v", got)
	}
	r.expect(r.get("/"), http.StatusOK, "second")
	r.set(Revision{Concurrency: 2, Pods: readyPods(first)})
	r.expect(r.get("/"), http.StatusOK, "first")
}
