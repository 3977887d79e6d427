//go:build e2e

package e2e

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

const replayLength = 10 * time.Minute

type tracedRequest struct {
	arrival, work time.Duration
}

// readTrace reads the start of one of Azure's LLM inference traces. They have no durations, so it models them from the tokens.
func readTrace(t *testing.T, path string) []tracedRequest {
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	check(t, err)
	if want := []string{"TIMESTAMP", "ContextTokens", "GeneratedTokens"}; len(rows) < 2 || !slices.Equal(rows[0], want) {
		t.Fatalf("%s: want the columns %q and at least one row", path, want)
	}

	var (
		requests []tracedRequest
		first    time.Time
	)
	for i, row := range rows[1:] {
		at, err := time.Parse(time.DateTime, row[0])
		check(t, err)
		context, err := strconv.Atoi(row[1])
		check(t, err)
		generated, err := strconv.Atoi(row[2])
		check(t, err)
		if i == 0 {
			first = at
		}
		if at.Sub(first) < replayLength {
			work := time.Duration(context)*200*time.Microsecond + time.Duration(generated)*30*time.Millisecond
			requests = append(requests, tracedRequest{at.Sub(first), work})
		}
	}
	return requests
}

// TestReplay sends a trace in real time at a service that starts from zero. It works on stock Knative too.
func TestReplay(t *testing.T) {
	path := os.Getenv("TRACE")
	if path == "" {
		t.Skip("TRACE does not name a copy of AzureLLMInferenceTrace_code.csv; see make replay")
	}
	requests := readTrace(t, path)
	s := deploy(t, "replay", 4, "max-scale=12")
	eventually(t, "it is at zero", s.hasPods(0))

	var running sync.WaitGroup
	latencies, waits := make([]time.Duration, len(requests)), make([]time.Duration, len(requests))
	failures := make([]error, len(requests))
	start := time.Now()
	for i, request := range requests {
		running.Go(func() {
			due := start.Add(request.arrival)
			time.Sleep(time.Until(due))
			_, failures[i] = s.get(t.Context(), request.work)
			latencies[i] = time.Since(due)
			waits[i] = latencies[i] - request.work
		})
	}

	var podSeconds float64
	var peak int32
	for last := start; last.Sub(start) < replayLength; {
		time.Sleep(250 * time.Millisecond)
		asked, _ := s.pods()
		now := time.Now()
		podSeconds += float64(asked) * now.Sub(last).Seconds()
		peak, last = max(peak, asked), now
	}
	running.Wait()

	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	slices.Sort(latencies)
	slices.Sort(waits)
	onTime, _ := slices.BinarySearch(waits, time.Second)
	p99 := (len(requests)*99+99)/100 - 1
	t.Logf("RESULT requests=%d failed=%d podSeconds=%.0f peakPods=%d p99Latency=%.2fs p99Wait=%.2fs lateShare=%.3f",
		len(requests), len(failures), podSeconds, peak, latencies[p99].Seconds(), waits[p99].Seconds(),
		1-float64(onTime)/float64(len(requests)))
	if len(failures) > 0 {
		t.Errorf("%d requests failed, the first with: %v", len(failures), failures[0])
	}
}
