package estimate

import (
	"time"

	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/times"
)

// serviceTime learns how long a request keeps its slot. It ages by requests and not by the clock, so it outlasts scale to zero.
type serviceTime struct {
	// ran includes the requests that have not ended, so that slow ones count before they do.
	ran, completions float64
	// unfinished is the part of ran since the last completion, and each a request's share of it.
	unfinished, each float64
}

// add takes a report's change, and all the requests that run now.
func (s *serviceTime) add(change collector.Totals, running float64) {
	s.ran, s.completions = s.ran+change.RunningSeconds, s.completions+change.Completions
	if recent := tuning.Values.ServiceTime.RecentRequests; s.completions > recent {
		s.ran, s.completions = s.ran*recent/s.completions, recent
	}
	s.unfinished, s.each = s.unfinished+change.RunningSeconds, s.each+change.RunningSeconds/max(running, 1)
	if change.Completions > 0 {
		s.unfinished, s.each = 0, 0
	}
}

// seconds returns the service time. It is 0 before any request has ended, and while the running ones take far longer than usual.
func (s *serviceTime) seconds() float64 {
	if s.completions == 0 {
		return 0
	}
	usual, tune := (s.ran-s.unfinished)/s.completions, &tuning.Values.ServiceTime
	if s.unfinished > tune.StallRequests*usual && s.each > max(tune.StallLengths*usual, collector.Brief.Seconds()) {
		return 0
	}
	return min(max(s.ran/s.completions, tune.Shortest.Seconds()), tune.Longest.Seconds())
}

// usual is the service time of the requests that have ended.
func (s *serviceTime) usual() time.Duration {
	if s.completions == 0 {
		return 0
	}
	return times.Seconds((s.ran - s.unfinished) / s.completions)
}
