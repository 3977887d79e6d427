//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The states of hack/swap.sh, beside swellScaler and knativeScaler.
const swellHA, knativeHA = "swell-ha", "knative-ha"

// stockWake allows for a stock component: Knative looks at a lease every 10 to 22 s, and its socket backs off.
const stockWake = 30 * time.Second

// faults are in the order in which they run. Each has the state that it starts from, for each scaler that it applies to.
var faults = []struct {
	name, swell, knative string
	run                  func(*trial)
}{
	{"install", knativeScaler, "", swapsTo(swellScaler)},
	{"none", swellScaler, knativeScaler, func(*trial) {}},
	{"onlyAutoscalerRestarts", swellScaler, knativeScaler, onlyAutoscalerRestarts},
	{"stockAutoscalerLeads", swellScaler, "", staysMixed("stock-autoscaler")},
	{"stockActivatorRuns", swellScaler, "", staysMixed("stock-activator")},
	{"leaderStops", swellHA, knativeHA, leaderStops},
	{"leaderIsKilled", swellHA, knativeHA, leaderIsKilled},
	{"leaderIsLost", swellHA, knativeHA, leaderIsLost},
	{"oneNATSServerDies", swellHA, "", oneNATSServerDies},
	{"allOfNATSIsGone", swellHA, "", allOfNATSIsGone},
	{"activatorIsKilled", swellHA, knativeHA, activatorIsKilled},
	{"activatorIsCutOff", swellHA, "", activatorIsCutOff},
	{"collectorIsLost", swellHA, "", collectorIsLost},
	{"podsCannotBeScraped", swellHA, knativeHA, podsCannotBeScraped},
	{"revisionIsMadeAgain", swellHA, knativeHA, revisionIsMadeAgain},
	{"oldRevisionCrashes", swellHA, knativeHA, oldRevisionCrashes},
	{"apiServerIsAway", swellHA, knativeHA, apiServerIsAway},
	{"wayBack", swellHA, "", swapsTo(knativeScaler)},
}

// TestFaults enters its figures in the file that FAULTS names.
func TestFaults(t *testing.T) {
	path := os.Getenv("FAULTS")
	if path == "" {
		t.Skip("FAULTS is not set; see make faults")
	}
	requireOwnNode(t)
	// With the usual request, two cores have no room for the activator that a roll-out adds.
	patchFor(t, "configmap", "config-deployment", `{"data": {"queue-sidecar-cpu-request": "10m"}}`, `{"data": {"queue-sidecar-cpu-request": null}}`)
	s := newScene(t)
	var all figures
	for _, scaler := range []string{knativeScaler, swellScaler} {
		for _, fault := range faults {
			state := map[string]string{swellScaler: fault.swell, knativeScaler: fault.knative}[scaler]
			if state == "" {
				continue
			}
			t.Run(fault.name+"-"+scaler, func(t *testing.T) {
				s.reach(t, state)
				s.settle(t)
				tr := &trial{scene: s, t: t, scaler: scaler, coldGap: 15 * time.Second, longestCold: 2 * time.Second, excused: func(failure) bool { return false }}
				samples := map[string][]float64{}
				for name, value := range tr.run(fault.run) {
					samples[fault.name+"."+name] = []float64{value}
				}
				all = record(t, path, scaler, samples)
			})
		}
	}
	all.printFaults()
}

// reach returns once the pods of any earlier state have gone, and each component has all its own.
func (s *scene) reach(t *testing.T, state string) {
	t.Helper()
	var steps []string
	if s.state == swellHA && state == swellScaler || s.state != knativeScaler && state == knativeHA {
		steps = append(steps, knativeScaler)
	}
	if s.state != state {
		check(t, s.swap(t.Context(), append(steps, state)...))
	}
	eventually(t, "the components are at rest", func() (bool, string) {
		time.Sleep(400 * time.Millisecond)
		pods, err := kube.CoreV1().Pods(system).List(t.Context(), metav1.ListOptions{})
		check(t, err)
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil || len(pod.Status.ContainerStatuses) == 0 || !pod.Status.ContainerStatuses[0].Ready {
				return false, pod.Name
			}
		}
		return true, ""
	})
}

// swapsTo outlasts the hand-over of the lease, the hold after it, and the old activator's drain.
func swapsTo(state string) func(*trial) {
	return func(tr *trial) {
		tr.longestCold = stockWake
		tr.swapUnderLoad(state)
		tr.lasts(time.Minute)
	}
}

func (tr *trial) swapUnderLoad(state string) {
	swapped := make(chan error, 1)
	go func() { swapped <- tr.swap(tr.t.Context(), state) }()
	for {
		select {
		case err := <-swapped:
			check(tr.t, err)
			return
		case <-time.After(5 * time.Second):
			tr.wake(1)
		}
	}
}

// staysMixed has services wake, grow, shrink and sleep for five minutes, or for MIXED.
func staysMixed(state string) func(*trial) {
	return func(tr *trial) {
		length, err := time.ParseDuration(cmp.Or(os.Getenv("MIXED"), "5m"))
		check(tr.t, err)
		tr.longestCold = stockWake
		tr.swapUnderLoad(state)
		for end := time.Now().Add(length); time.Now().Before(end); tr.flowed = time.Now() {
			tr.lasts(20 * time.Second)
			tr.falls(tr.ebbing)
			_, fell := tr.ebb()
			tr.expect(fell, "no count fell")
			tr.settle(tr.t)
		}
	}
}

func (f figures) printFaults() {
	const row = "%-24s %16s %16s %16s %16s\n"
	names := []string{failedRequests, wrongScaleDowns, coldDelay, toShrink}
	fmt.Printf(row, "Swell / Knative", names[0], names[1], names[2], names[3])
	for _, fault := range faults {
		cell := func(name string) string {
			sides := []string{"-", "-"}
			for i, scaler := range []string{swellScaler, knativeScaler} {
				if value, measured := f[fault.name+"."+name][scaler]; measured {
					sides[i] = fmt.Sprintf("%.*f", []int{0, 0, 2, 1}[slices.Index(names, name)], value)
				}
			}
			return sides[0] + " / " + sides[1]
		}
		fmt.Printf(row, fault.name, cell(names[0]), cell(names[1]), cell(names[2]), cell(names[3]))
	}
}
