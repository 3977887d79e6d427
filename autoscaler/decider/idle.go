package decider

import "time"

// timesIdleness reports whether the idle timeout decides on the last pod.
func timesIdleness(in Input) bool {
	if in.Spec.IdleTimeout == 0 || in.Spec.Unreachable || in.Spec.InitialScale > 0 {
		return false
	}
	floor, _ := in.Spec.floor()
	return floor == 0
}

// idleTimeoutEnds is when the last pod goes, unless a request comes.
func idleTimeoutEnds(in Input) time.Time { return in.Load.LastRequest.Add(in.Spec.IdleTimeout) }

// awaitsIdleTimeout is false at zero: the timeout keeps a pod, and starts none.
func awaitsIdleTimeout(in Input) bool {
	return timesIdleness(in) && in.Replicas > 0 && in.Now.Before(idleTimeoutEnds(in))
}

// idleWithin reports whether no request is present, and the timeout ends within the given time or has ended.
func idleWithin(in Input, left time.Duration) bool {
	return timesIdleness(in) && in.Load.Running+in.Load.Waiting == 0 && !in.Now.Add(left).Before(idleTimeoutEnds(in))
}

// idle keeps a pod until the timeout ends, and then none, whatever the windows, delays and policies would keep.
func idle(in Input, count int32) (result int32, until time.Time) {
	switch {
	case idleWithin(in, 0):
		return 0, until
	case count == 0 && awaitsIdleTimeout(in):
		return 1, idleTimeoutEnds(in)
	}
	return count, until
}

// Expired reports whether the idle timeout has taken the last pod. Load from before then must start no pod again.
func (d *Decision) Expired() bool { return d.Count == 0 && idleWithin(d.Input, 0) }
