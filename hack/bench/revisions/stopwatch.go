package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/swell/swell/collector"
)

// stopwatch times each report from the making of its batch until all of its message is decided and the owner is told.
type stopwatch struct {
	owner *owner

	mu sync.Mutex
	// start is that of the meters' clocks. Batches count if they were made after from.
	start, from time.Time
	all, wakes  latencies
	err         error
}

// latencies hold one entry a message.
type latencies []latency

type latency struct {
	took    time.Duration
	reports int
}

func (s *stopwatch) set(start, from time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.start, s.from = start, from
}

func (s *stopwatch) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
}

func (s *stopwatch) receive(batch collector.Batch) {
	s.owner.scaler.Receive(batch, time.Now())
	decided := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	made := s.start.Add(batch.Elapsed)
	if made.Before(s.from) {
		return
	}
	s.all = append(s.all, latency{decided.Sub(made), len(batch.Reports)})
	for i := range batch.Reports {
		// Only a sleeper's request waits. Its first report comes well before the follow-up.
		if report := &batch.Reports[i]; report.Waiting > 0 && report.WaitingSeconds < collector.Brief.Seconds()/4 {
			s.wakes = append(s.wakes, latency{decided.Sub(made), 1})
			if status, _ := s.owner.scaler.Status(report.Key); status.Count == 0 {
				s.err = cmp.Or(s.err, fmt.Errorf("%v did not wake: %s", report.Key, status.Reason()))
			}
		}
	}
}

func (s *stopwatch) read(r *result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.wakes) == 0 {
		return cmp.Or(s.err, errors.New("no revision woke"))
	}
	seconds := time.Since(s.from).Seconds()
	r.Reports, r.Messages = float64(s.all.reports())/seconds, float64(len(s.all))/seconds
	r.Median, r.P99, r.Longest, r.WakeP99 = s.all.percentile(0.5), s.all.percentile(0.99), s.all.percentile(1), s.wakes.percentile(0.99)
	return s.err
}

func (l latencies) reports() (n int) {
	for _, each := range l {
		n += each.reports
	}
	return n
}

func (l latencies) percentile(share float64) time.Duration {
	slices.SortFunc(l, func(a, b latency) int { return cmp.Compare(a.took, b.took) })
	left := share * float64(l.reports())
	for _, each := range l {
		if left -= float64(each.reports); left <= 0 {
			return each.took
		}
	}
	return 0
}
