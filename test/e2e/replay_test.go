//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/simulator"
	traces "github.com/swell/swell/autoscaler/simulator/traffic"
)

const replaySlots, replaySetting = 4, "max-scale=12"

// TestReplay sends the start of a trace in real time at a service that starts from zero,
// and logs what the simulator makes of the same. It works on stock Knative too.
func TestReplay(t *testing.T) {
	path := os.Getenv("TRACE")
	if path == "" {
		t.Skip("TRACE does not name a copy of AzureLLMInferenceTrace_code.csv; see make replay")
	}
	length, err := time.ParseDuration(cmp.Or(os.Getenv("REPLAY_LENGTH"), "10m"))
	if err != nil || length <= 0 {
		t.Fatalf("REPLAY_LENGTH is %q; want a time such as 90s", os.Getenv("REPLAY_LENGTH"))
	}
	requests := startOfTrace(t, path, length)
	s := deploy(t, "replay", replaySlots, replaySetting)
	eventually(t, "it is at zero", s.hasPods(0))
	pods := s.watchLives()

	var running sync.WaitGroup
	latencies, waits := make([]time.Duration, len(requests)), make([]time.Duration, len(requests))
	ends, failures := make([]time.Time, len(requests)), make([]error, len(requests))
	start := time.Now()
	for i, request := range requests {
		running.Go(func() {
			due := start.Add(request.Arrival)
			time.Sleep(time.Until(due))
			answer, err := s.get(t.Context(), request.Duration)
			pods.answered(answer.Get("Pod"))
			ends[i], failures[i] = time.Now(), err
			latencies[i] = ends[i].Sub(due)
			waits[i] = latencies[i] - request.Duration
		})
	}

	var (
		measured       simulator.Figures
		replicaSeconds float64
	)
	for last := start; last.Sub(start) < length; {
		time.Sleep(250 * time.Millisecond)
		asked, _ := s.pods()
		now := time.Now()
		replicaSeconds += float64(asked) * now.Sub(last).Seconds()
		measured.PeakPods, last = max(measured.PeakPods, asked), now
	}
	running.Wait()

	// A simulation ends with its last request.
	podSeconds, starts, startups := pods.sum(slices.MaxFunc(ends, time.Time.Compare))
	if len(startups) == 0 {
		t.Fatal("no pod became ready")
	}
	startup := time.Duration(median(startups) * float64(time.Second)).Round(time.Millisecond)
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	slices.Sort(latencies)
	slices.Sort(waits)
	onTime, _ := slices.BinarySearch(waits, time.Second)
	p99 := (len(requests)*99+99)/100 - 1
	measured.PodSeconds, measured.PodStarts = podSeconds, int64(starts)
	measured.LateShare, measured.P99WaitSeconds = 1-float64(onTime)/float64(len(requests)), waits[p99].Seconds()

	scaler := installedScaler(t)
	t.Logf("RESULT    %s %s requests=%d failed=%d p99Latency=%.2fs replicaSeconds=%.0f medianStartup=%v",
		scaler, describe(measured), len(requests), len(failures), latencies[p99].Seconds(), replicaSeconds, startup)
	if len(failures) > 0 {
		t.Errorf("%d requests failed, the first with: %v", len(failures), failures[0])
	}
	simulated := simulate(t, scaler, requests, startup)
	t.Logf("SIMULATED %s %s podSecondsRatio=%.3f", scaler, describe(simulated), simulated.PodSeconds/measured.PodSeconds)
}

// startOfTrace returns the requests that arrive within length.
func startOfTrace(t *testing.T, path string, length time.Duration) []traces.Request {
	trace, err := traces.ReadTrace([]string{path}, os.Stdin, nil)
	check(t, err)
	if len(trace.Services) != 1 {
		t.Fatalf("%s has %d services; want one", path, len(trace.Services))
	}
	requests := slices.DeleteFunc(trace.Services[0].Requests, func(r traces.Request) bool { return r.Arrival >= length })
	if len(requests) == 0 {
		t.Fatalf("%s has no request in its first %v", path, length)
	}
	return requests
}

// simulate gives the requests and the replay's settings to the command line.
func simulate(t *testing.T, scaler string, requests []traces.Request, startup time.Duration) simulator.Figures {
	rows := []byte("arrival,duration\n")
	for _, request := range requests {
		rows = fmt.Appendf(rows, "%f,%f\n", request.Arrival.Seconds(), request.Duration.Seconds())
	}
	path := filepath.Join(t.TempDir(), "trace.csv")
	check(t, os.WriteFile(path, rows, 0o600))
	output, err := swell(t, "simulate", "--trace", path, "--container-concurrency", strconv.Itoa(replaySlots), "--set", replaySetting,
		"--replicas", "0", "--startup", startup.String(), "--compare", "--json")
	var result struct {
		simulator.Figures
		Knative simulator.Figures
	}
	if err := cmp.Or(err, json.Unmarshal([]byte(output), &result)); err != nil {
		t.Fatalf("swell simulate: %v: %s", err, output)
	}
	if scaler == knativeScaler {
		return result.Knative
	}
	return result.Figures
}

func describe(f simulator.Figures) string {
	return fmt.Sprintf("podSeconds=%.0f peakPods=%d podStarts=%d p99Wait=%.2fs lateShare=%.3f", f.PodSeconds, f.PeakPods, f.PodStarts, f.P99WaitSeconds, f.LateShare)
}
