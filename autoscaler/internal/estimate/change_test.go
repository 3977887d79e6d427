package estimate

import (
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/feed"
	"github.com/swell/swell/collector"
)

func TestEachRequestIsInOneChange(t *testing.T) {
	began := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	e, spec := New(began, began), decider.Spec{Metric: decider.Concurrency, StableWindow: time.Minute, PanicWindow: 6 * time.Second}
	for i, step := range []struct {
		what            string
		epoch, sequence uint64
		elapsed         time.Duration
		arrivals, late  float64
		verdict         feed.Verdict
		want            float64
	}{
		{"totals from before the revision was tracked", 1, 1, time.Hour, 50, 50, feed.Used, 0},
		{"the next report", 1, 2, time.Hour + time.Second, 52, 52, feed.Used, 2},
		{"a repeat", 1, 2, time.Hour + time.Second, 52, 52, feed.Stale, 0},
		{"timings that fall", 1, 3, time.Hour + 2*time.Second, 53, 51, feed.Malformed, 0},
		{"a report of the same instant", 1, 4, time.Hour + time.Second, 53, 53, feed.Used, 0},
		{"a report after lost ones", 1, 9, time.Hour + 5*time.Second, 57, 57, feed.Used, 5},
		{"a new epoch", 2, 1, time.Second, 3, 3, feed.Used, 3},
	} {
		batch := collector.Batch{Source: "a", Kind: collector.Activator, Epoch: step.epoch, Sequence: step.sequence, Elapsed: step.elapsed}
		report := collector.Report{Totals: collector.Totals{Arrivals: step.arrivals}, Timings: &collector.Timings{Late: step.late}}
		verdict := e.AddReport(spec, &batch, &report, began.Add(time.Duration(i)*time.Second))
		totals, timings := e.LastChange()
		if verdict != step.verdict || verdict == feed.Used && (totals.Arrivals != step.want || timings.Late != step.want) {
			t.Errorf("%s: verdict %v with %v arrivals and %v late, want %v with %v", step.what, verdict, totals.Arrivals, timings.Late, step.verdict, step.want)
		}
	}
}
