package multiscaler

import (
	"cmp"
	"time"

	"github.com/swell/swell/collector"
)

const (
	// recentRequests is about how many the service time is averaged over.
	recentRequests = 200
	// The service time counts as unknown once stallRequests should have ended, and each has run for stallLengths, and none has.
	stallRequests, stallLengths = 10, 2
	// These keep it from reading as unknown, and within a Duration.
	shortestService, longestService = time.Microsecond, time.Hour
	// firstStartup is assumed until a pod has been seen to start.
	firstStartup = 5 * time.Second
	// newStartup is the weight of the latest start.
	newStartup = 0.3
	// slowestStartup is Knative's default progress deadline. A pod that took longer was waiting for something else.
	slowestStartup = 10 * time.Minute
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
	if s.completions > recentRequests {
		s.ran, s.completions = s.ran*recentRequests/s.completions, recentRequests
	}
	s.unfinished, s.each = s.unfinished+change.RunningSeconds, s.each+change.RunningSeconds/max(running, 1)
	if change.Completions > 0 {
		s.unfinished, s.each = 0, 0
	}
}

// seconds is 0 while nothing is known of the requests that run.
func (s *serviceTime) seconds() float64 {
	if s.completions == 0 {
		return 0
	}
	usual := (s.ran - s.unfinished) / s.completions
	if s.unfinished > stallRequests*usual && s.each > max(stallLengths*usual, collector.Brief.Seconds()) {
		return 0
	}
	return min(max(s.ran/s.completions, shortestService.Seconds()), longestService.Seconds())
}

// startupTime learns how long a pod takes from being asked for to being ready.
type startupTime struct {
	learned time.Duration
	// pending are the pods on their way, oldest first.
	pending []order
}

type order struct {
	at time.Time
	// upTo is the count that it made.
	upTo int32
}

// observe follows each change of the count in force or of the ready pods.
func (s *startupTime) observe(old, next Target, now time.Time) {
	for len(s.pending) > 0 && next.Ready > old.Ready {
		took := min(now.Sub(s.pending[0].at), slowestStartup)
		if s.learned == 0 {
			s.learned = took
		}
		s.learned += time.Duration(newStartup * float64(took-s.learned))
		if old.Ready = s.pending[0].upTo; old.Ready <= next.Ready {
			s.pending = s.pending[1:]
		}
	}
	for last := len(s.pending) - 1; last >= 0 && s.pending[last].upTo > next.Count; last-- {
		if s.pending[last].upTo = next.Count; next.Count <= next.Ready || last > 0 && s.pending[last-1].upTo >= next.Count {
			s.pending = s.pending[:last]
		}
	}
	if next.Count > max(old.Count, next.Ready) {
		s.pending = append(s.pending, order{now, next.Count})
	}
}

// duration is at least what the oldest pod on its way has taken so far.
func (s *startupTime) duration(now time.Time) time.Duration {
	duration := cmp.Or(s.learned, firstStartup)
	if len(s.pending) > 0 {
		duration = max(duration, min(now.Sub(s.pending[0].at), slowestStartup))
	}
	return duration
}
