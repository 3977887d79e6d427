package intake

import (
	"math"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
)

// FuzzDecodeStats checks that what the server takes survives a round trip, and can be decided on.
func FuzzDecodeStats(f *testing.F) {
	marshal := func(stats ...metrics.StatMessage) []byte {
		wire := metrics.ToWireStatMessages(stats)
		data, _ := wire.Marshal() // It fails for no value.
		return data
	}
	stat := func(load float64) metrics.StatMessage {
		return metrics.StatMessage{Key: types.NamespacedName(key), Stat: metrics.Stat{PodName: "a", AverageConcurrentRequests: load, RequestCount: load}}
	}
	f.Add(marshal(stat(2.5)))
	f.Add(marshal(stat(1e9), stat(math.NaN()), stat(-1), stat(0)))
	f.Fuzz(func(t *testing.T, data []byte) {
		read := func(data []byte) (stats []metrics.StatMessage) {
			Server{Receive: func(stat metrics.StatMessage) { stats = append(stats, stat) }, Malformed: func(error) {}}.decode(data, "peer")
			return stats
		}
		now, scaler := time.Unix(1e9, 0), multiscaler.New(func(collector.Key) {})
		spec := decider.Spec{Target: 10, Capacity: 10, StableWindow: 6 * time.Second, PanicWindow: time.Second, PanicThreshold: 2, MaxUpRate: 1000, MaxDownRate: 2}
		for _, stat := range read(data) {
			sample := Sample(stat)
			if again := read(marshal(stat)); len(again) != 1 || Sample(again[0]) != sample {
				t.Fatalf("%+v came back as %+v", stat, again)
			}
			scaler.Track(sample.Key, multiscaler.Target{Spec: spec}, now)
			now = now.Add(300 * time.Millisecond)
			scaler.ReceiveSample(sample, now)
			status, _ := scaler.Status(sample.Key)
			if load := status.Load.Stable; !(load >= 0) || math.IsInf(load, 0) || status.Count < 0 || sample.Concurrency > 0 && status.Count == 0 {
				t.Fatalf("%+v gave %d pods for %+v", sample, status.Count, status.Load)
			}
		}
	})
}
