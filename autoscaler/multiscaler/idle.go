package multiscaler

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// lastRequest is the latest time at which a revision that is first seen at now may have had a request.
func (t Target) lastRequest(now time.Time) time.Time {
	switch {
	case t.wanted() == 0:
		return time.Time{}
	case t.IdleSince.IsZero():
		return now
	}
	return t.IdleSince
}

// followIdleTimeout sets Status.IdleSince, or returns when it will be due. Once the timeout has
// taken the last pod it empties the windows, so that old load starts no pod again.
func (r *revision) followIdleTimeout(in *decider.Input) (deadline time.Time) {
	switch due := in.Load.LastRequest.Add(in.Spec.StableWindow); {
	case in.Spec.IdleTimeout == 0:
	case r.status.Expired():
		r.estimate.EmptyWindows()
	case r.status.Count > 0 && in.Now.Before(due):
		return due
	case r.status.Count > 0:
		r.status.IdleSince = in.Load.LastRequest
	}
	return deadline
}
