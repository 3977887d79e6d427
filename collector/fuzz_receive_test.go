package collector_test

import (
	"math"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
)

const (
	// The healthy revision runs 25 requests at a target of 10, all the time.
	healthyLoad, healthyPods = 25, 3
	// A run allocates well under 1 MiB beside what its messages take.
	mostAllocated = 64 << 20
)

var healthy, odd = collector.Key{Namespace: "n", Name: "healthy"}, collector.Key{Namespace: "n", Name: "odd"}

// FuzzReceive gives a multiscaler whatever three messages decode to, while the source "a" reports a healthy revision.
// The messages may bear that source's name, but do not know its epoch.
// Work that grows with a number in them ends in the fuzzer's timeout.
func FuzzReceive(f *testing.F) {
	message := func(source string, kind collector.Kind, sequence uint64, elapsed time.Duration, total, level float64) []byte {
		messages, _ := collector.Batch{Source: source, Kind: kind, Epoch: 1, Sequence: sequence, Elapsed: elapsed, Reports: []collector.Report{{
			Key: odd, Running: level, Waiting: level, Peak: level,
			Totals: collector.Totals{RunningSeconds: total, WaitingSeconds: total, Arrivals: total, Completions: total, ServiceSeconds: total},
		}}}.Encode()
		return messages[0]
	}
	for variant := range uint8(12) {
		source, kind := []string{"a", "b"}[variant%2], collector.Activator+collector.Kind(variant/2%2)
		f.Add(message(source, kind, 1, time.Second, 1, 1), message(source, kind, 2, 2*time.Second, 50, 40), message(source, kind, 3, 3*time.Second, 90, 0), variant, uint8(1))
		f.Add(message(source, kind, 1, 1, 1e-300, 1e9), message(source, kind, 2, 2, 1<<53, 1e9), message(source, kind, 3, math.MaxInt64, 1<<53, 0), variant, uint8(5))
	}
	f.Fuzz(func(t *testing.T, first, second, third []byte, variant, gap uint8) {
		before := allocated()
		receive(t, [][]byte{first, second, third}, specOf(variant), int(gap%6))
		if bytes := allocated() - before; bytes > mostAllocated+1000*uint64(len(first)+len(second)+len(third)) {
			t.Errorf("allocated %d bytes", bytes)
		}
	})
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func specOf(variant uint8) decider.Spec {
	return decider.Spec{
		Policy: []decider.Policy{decider.Responsive, decider.Adaptive, decider.Classic}[variant%3],
		Metric: []decider.Metric{decider.Concurrency, decider.RPS}[variant/3%2], Weighted: variant/6%2 == 1,
		Target: 10, Capacity: 10, StableWindow: 6 * time.Second, PanicWindow: time.Second, PanicThreshold: 2, MaxUpRate: 1000, MaxDownRate: 2,
	}
}

func receive(t *testing.T, messages [][]byte, spec decider.Spec, gap int) {
	start := time.Unix(1e9, 0)
	scaler, source := multiscaler.New(func(collector.Key) {}), collector.NewSource("a", collector.Activator, start)
	scaler.Expect([]string{"a"}, start)
	scaler.Track(healthy, multiscaler.Target{Spec: specOf(0), Count: healthyPods, Ready: healthyPods, Established: true}, start)
	scaler.Track(odd, multiscaler.Target{Spec: spec, Count: 1, Ready: 1}, start)
	var now time.Time
	for second := 1; second <= 40; second++ {
		now = start.Add(time.Duration(second) * time.Second)
		batch := source.Batch(now, []collector.Report{{Key: healthy, Running: healthyLoad, Totals: collector.Totals{RunningSeconds: float64(healthyLoad * second)}}})
		scaler.Receive(batch, now)
		for i, data := range messages {
			if batch, _, err := collector.DecodeBatch(data); err == nil && second == 8+i*gap {
				batch.Reports = slices.DeleteFunc(batch.Reports, func(r collector.Report) bool { return r.Key == healthy })
				scaler.Receive(batch, now.Add(time.Duration(i)))
			}
		}
		if second%2 == 0 {
			scaler.Beat(now.Add(time.Millisecond))
		}
		if status, _ := scaler.Status(healthy); status.Count != healthyPods {
			t.Fatalf("after %d s the healthy revision has %d pods: %s", second, status.Count, status.Reason())
		}
		status, _ := scaler.Status(odd)
		load := status.Load
		numbers := []float64{float64(status.Count), load.Stable, load.Panic, load.Running, load.Waiting, load.Offered, load.Surge, load.Backlog, load.Service.Seconds()}
		if !(slices.Min(numbers) >= 0) || math.IsInf(slices.Max(numbers), 0) || status.Reason() == "" {
			t.Fatalf("after %d s the count is %d for %+v", second, status.Count, load)
		}
	}
	if status, _ := scaler.Status(healthy); status.Load.Missing != "" || math.Abs(status.Load.Stable-healthyLoad) > 0.01 {
		t.Errorf("in the end the healthy revision has %+v", status.Load)
	}
}
