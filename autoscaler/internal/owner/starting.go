package owner

import "time"

// StartingPods models pods that are asked for but not ready. They become ready in the order in which they were asked for.
// Each has a time of the caller's choice, such as when it was asked for or when it will be ready. The zero value has no pods.
type StartingPods struct {
	count int32
	// cohorts are the pods of each scale-up, oldest first.
	cohorts []cohort
}

type cohort struct {
	pods int32
	at   time.Time
}

// Count returns the number of pods.
func (s *StartingPods) Count() int32 { return s.count }

// Resize adds pods with the time at, or removes the youngest as a Deployment does, until there are count. A negative count removes all.
func (s *StartingPods) Resize(count int32, at time.Time) {
	if count > s.count {
		s.count, s.cohorts = count, append(s.cohorts, cohort{count - s.count, at})
	}
	for s.count > max(count, 0) {
		last := &s.cohorts[len(s.cohorts)-1]
		gone := min(s.count-max(count, 0), last.pods)
		if s.count, last.pods = s.count-gone, last.pods-gone; last.pods == 0 {
			s.cohorts = s.cohorts[:len(s.cohorts)-1]
		}
	}
}

// Oldest returns the time of the pod that will be ready next. There must be one.
func (s *StartingPods) Oldest() time.Time { return s.cohorts[0].at }

// Finish removes the pods whose time is not after upTo, and returns how many they are.
func (s *StartingPods) Finish(upTo time.Time) (ready int32) {
	for len(s.cohorts) > 0 && !s.cohorts[0].at.After(upTo) {
		ready, s.cohorts = ready+s.cohorts[0].pods, s.cohorts[1:]
	}
	s.count -= ready
	return ready
}
