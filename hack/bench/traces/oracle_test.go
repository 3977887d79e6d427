package main

import (
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/simulator/traffic"
)

func TestTheOraclePaysForStartsAndShortGaps(t *testing.T) {
	var requests []traffic.Request
	for _, second := range []int{0, 0, 1, 8, 100} {
		requests = append(requests, traffic.Request{Arrival: time.Duration(second) * time.Second, Duration: 2 * time.Second})
	}
	// The first pod starts twice, and runs from 0 to 10 and for the last request. The second starts once, for one second.
	if got, want := oracle([]traffic.Service{{Requests: requests}}, 2, 10*time.Second), 20+10+2+10+1.0; got != want {
		t.Errorf("got %g, want %g", got, want)
	}
}
