package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/simulator/traffic"
)

// oracle returns the pod-seconds of a scaler that knows the future and lets no request wait. It fills every
// slot, asks for a pod exactly one start before it is needed, and keeps it only over gaps shorter than a start.
func oracle(services []traffic.Service, slots int, startup time.Duration) (podSeconds float64) {
	type event struct {
		at     time.Duration
		change int
	}
	for _, service := range services {
		var events []event
		for _, r := range service.Requests {
			events = append(events, event{r.Arrival, 1}, event{r.Arrival + max(r.Duration, 1), -1})
		}
		slices.SortFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), a.change-b.change) })
		// since holds, for each pod, when it last became needed or spare.
		var since []time.Duration
		present := 0
		for _, e := range events {
			pod := min(present, present+e.change) / slots
			if pod == len(since) {
				since = append(since, e.at-startup)
			}
			if min(present, present+e.change)%slots == 0 {
				paid := e.at - since[pod]
				if e.change > 0 {
					paid = min(paid, startup)
				}
				podSeconds, since[pod] = podSeconds+paid.Seconds(), e.at
			}
			present += e.change
		}
	}
	return podSeconds
}
