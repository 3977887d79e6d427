package collector

import (
	"errors"
	"fmt"

	"github.com/swell/swell/collector/internal/wire"
)

func (t *Timings) encode() *wire.Timings {
	if t == nil {
		return nil
	}
	return &wire.Timings{
		Waits: t.Waits.encode(), WaitSeconds: t.Waits.Seconds,
		Latencies: t.Latencies.encode(), LatencySeconds: t.Latencies.Seconds,
		ColdStarts: uint64(t.ColdStarts), RunSquares: t.RunSquares,
		Judged: uint64(t.Judged), Late: uint64(t.Late), Slow: uint64(t.Slow),
	}
}

// encode leaves out the empty buckets at the end.
func (h *Histogram) encode() []uint64 {
	used := len(h.Counts)
	for used > 0 && h.Counts[used-1] == 0 {
		used--
	}
	counts := make([]uint64, used)
	for i := range counts {
		counts[i] = uint64(h.Counts[i])
	}
	return counts
}

func decodeTimings(m *wire.Timings) (*Timings, error) {
	if m == nil {
		return nil, nil
	}
	t := &Timings{
		Waits: Histogram{Seconds: m.WaitSeconds}, Latencies: Histogram{Seconds: m.LatencySeconds},
		ColdStarts: float64(m.ColdStarts), RunSquares: m.RunSquares,
		Judged: float64(m.Judged), Late: float64(m.Late), Slow: float64(m.Slow),
	}
	return t, errors.Join(
		t.Waits.decode("waits", m.Waits),
		t.Latencies.decode("latencies", m.Latencies),
		checkNumber("wait_seconds", m.WaitSeconds, maxTotal),
		checkNumber("latency_seconds", m.LatencySeconds, maxTotal),
		checkNumber("cold_starts", t.ColdStarts, maxTotal),
		checkNumber("run_squares", t.RunSquares, maxTotal*maxTotal),
		checkNumber("judged", t.Judged, maxTotal),
		checkNumber("late", t.Late, t.Judged),
		checkNumber("slow", t.Slow, t.Late),
	)
}

func (h *Histogram) decode(field string, counts []uint64) error {
	if len(counts) > len(h.Counts) {
		return fmt.Errorf("%s has %d buckets, over the limit of %d", field, len(counts), len(h.Counts))
	}
	for i, n := range counts {
		h.Counts[i] = float64(n)
	}
	return checkNumber(field, h.Count(), maxTotal)
}
