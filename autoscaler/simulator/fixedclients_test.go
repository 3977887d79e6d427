package simulator

import (
	"fmt"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/simulator/traffic"
)

// Requests that wait for a pod enter the windows when they arrive, and their clients then send nothing until they are
// answered. The averages stay low until that lull has left them, which may be after the pods for the queue are let go.
func TestPodsThatFixedClientsKeepBusyAreNotRestarted(t *testing.T) {
	for _, utilization := range []int{100, 70} {
		for _, duration := range []float64{0.1, 1, 5} {
			for _, startup := range []float64{0.3, 3, 10, 20} {
				for _, from := range []float64{6, 6.5, 6.9, 7.5} {
					for name, history := range map[string][]traffic.Request{"new": nil, "used": atOnce(0.5, 1, duration)} {
						o := traced(t, 1, fmt.Sprint("min-scale=1 target-utilization-percentage=", utilization), history, atOnce(from, 1, duration))
						o.Startup = seconds(startup)
						w := newWorld(o, &clients{newRequests(o, o.Trace[0].Requests), 10, seconds(duration), seconds(from), 100 * time.Second}, 100*time.Second)
						if err := w.run(t.Context()); err != nil {
							t.Fatal(err)
						}
						result := total([]*record{&w.record})
						if least, _ := between(result.Timeline, 60, 99); result.PodStarts >= int64(result.PeakPods) || least < 10 {
							t.Errorf("%d%%, requests of %gs, a start of %gs, from %gs, %s: %s", utilization, duration, startup, from, name, steps(result))
						}
					}
				}
			}
		}
	}
}
