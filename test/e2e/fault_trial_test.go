//go:build e2e

package e2e

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The figures of each fault.
const (
	failedRequests  = "failedRequests"
	wrongScaleDowns = "wrongScaleDowns"
	coldDelay       = "secondsToWake"
	toShrink        = "secondsToShrink"
)

// trial is one fault on one scaler. Its checks bind Swell; Knative's figures are only recorded.
type trial struct {
	*scene
	t      *testing.T
	scaler string
	began  time.Time
	// flowed is set by a fault that changes the ebbing service's load itself, when that is back.
	flowed time.Time
	// restarts are those of each of the system's pods, before the fault.
	restarts map[string]int32

	// What a fault may change: the pause between cold requests, from when their delay counts, and what is allowed.
	coldGap     time.Duration
	writable    time.Time
	longestCold time.Duration
	excused     func(failure) bool
	// after holds the checks that have to wait for the recovery.
	after []func()

	colds sync.WaitGroup
	wakes []wake
}

// wake is a cold request, and when its pod was asked for. That is zero if it never was.
type wake struct{ sent, asked time.Time }

func (tr *trial) expect(holds bool, format string, args ...any) {
	tr.t.Helper()
	if !holds && tr.scaler == swellScaler {
		tr.t.Errorf(format, args...)
	} else if !holds {
		tr.t.Logf("Knative: "+format, args...)
	}
}

// wake sends a request to a service at zero, unless that would leave fewer than keep.
func (tr *trial) wake(keep int) {
	asleep := tr.asleep()
	if len(asleep) <= keep {
		return
	}
	cold, sent := asleep[0], time.Now()
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.waking[cold] = true
	tr.colds.Go(func() {
		w := wake{sent: sent}
		_, err := cold.get(context.Background(), 0)
		if err != nil {
			tr.fail(cold, sent, err)
		} else if took, woke := tr.await(cold.revision, sent, func(n int32) bool { return n > 0 }); woke {
			w.asked = sent.Add(took)
		}
		tr.mu.Lock()
		defer tr.mu.Unlock()
		delete(tr.waking, cold)
		tr.wakes = append(tr.wakes, w)
	})
}

// lasts lets a fault go on, with cold requests arriving.
func (tr *trial) lasts(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(min(tr.coldGap, time.Until(end))) {
		tr.wake(1)
	}
}

// run returns the figures. A fault's function returns at its last step: from there the recovery counts.
func (tr *trial) run(fault func(*trial)) map[string]float64 {
	check(tr.t, kube.CoreV1().Events(namespace).DeleteCollection(tr.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	tr.began, tr.restarts = time.Now(), restartCounts(tr.t)
	fault(tr)
	ended := time.Now()
	for _, pause := range []time.Duration{0, 100 * time.Millisecond, 300 * time.Millisecond} {
		time.Sleep(pause)
		tr.wake(0)
	}
	downs := tr.falls(tr.ebbing)
	shrunk, fell := tr.ebb()
	tr.expect(fell, "no count fell within %v", patience)
	tr.colds.Wait()
	time.Sleep(time.Until(ended.Add(2 * sceneWindow)))
	for _, check := range tr.after {
		check()
	}

	figures := map[string]float64{failedRequests: float64(tr.failed()), coldDelay: tr.longestDelay().Seconds()}
	for _, service := range tr.steady {
		downs += tr.falls(service)
	}
	if figures[wrongScaleDowns] = float64(downs); fell {
		figures[toShrink] = shrunk.Seconds()
	}
	tr.expect(figures[coldDelay] <= tr.longestCold.Seconds(), "a cold request waited %.1fs for its pod to be asked for, over %v", figures[coldDelay], tr.longestCold)
	tr.expectOneWriter()
	return figures
}

// falls counts the scale-downs that left a busy service short of pods. It checks for spikes too.
func (tr *trial) falls(service *service) (falls int) {
	from, ours := tr.began, installedScaler(tr.t) == swellScaler
	if service == tr.ebbing && !tr.flowed.IsZero() {
		from = tr.flowed
	}
	counts := tr.since(service.revision, from)
	for i, c := range counts[1:] {
		if c.replicas < min(busyPods, counts[i].replicas) {
			falls++
		}
		tr.expect(c.replicas == busyPods || c.replicas > busyPods && !ours,
			"%s went from %d to %d pods at %.1fs", service.name, counts[i].replicas, c.replicas, c.at.Sub(tr.began).Seconds())
	}
	return falls
}

func (tr *trial) failed() (failed int) {
	tr.mu.Lock()
	failures := slices.Clone(tr.failures)
	tr.mu.Unlock()
	told := 0
	for _, f := range failures {
		if f.sent.Before(tr.began) {
			continue
		}
		if failed++; !tr.excused(f) && told < 5 {
			told++
			tr.expect(false, "a request to %s at %.1fs failed: %v", f.service.name, f.sent.Sub(tr.began).Seconds(), f.err)
		}
	}
	return failed
}

func (tr *trial) longestDelay() (longest time.Duration) {
	woken := 0
	for _, w := range tr.wakes {
		if !w.asked.IsZero() {
			delay := min(w.asked.Sub(w.sent), w.asked.Sub(tr.writable))
			if woken, longest = woken+1, max(longest, delay); delay > time.Second {
				tr.t.Logf("a cold request at %.1fs waited %.1fs", w.sent.Sub(tr.began).Seconds(), delay.Seconds())
			}
		}
	}
	tr.t.Logf("%d of %d cold requests woke their service", woken, len(tr.wakes))
	if woken == 0 {
		tr.t.Error("no cold request did")
	}
	return longest
}

// expectNoRestart checks, after the recovery, that no container of Swell's has ended.
func (tr *trial) expectNoRestart() {
	tr.after = append(tr.after, func() {
		for pod, restarts := range restartCounts(tr.t) {
			tr.expect(restarts == tr.restarts[pod], "%s has restarted", pod)
		}
	})
}

func restartCounts(t *testing.T) map[string]int32 {
	counts := map[string]int32{}
	for _, pod := range livePods(t, system, "app notin (controller, webhook)") {
		for _, container := range pod.Status.ContainerStatuses {
			counts[pod.Name] += container.RestartCount
		}
	}
	return counts
}
