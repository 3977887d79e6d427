package multiscaler

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// lastRequest is the latest time at which a revision that is first seen at now may have had one.
func (t Target) lastRequest(now time.Time) time.Time {
	switch {
	case t.wanted() == 0:
		return time.Time{}
	case t.IdleSince.IsZero():
		return now
	}
	return t.IdleSince
}

// followIdleness follows each decision.
func (r *revision) followIdleness(in decider.Input) {
	if in.Spec.IdleTimeout == 0 {
		return
	}
	if r.status.Expired() {
		r.load.windows = decider.Windows{}
	} else if last := in.Load.LastRequest; r.status.Count > 0 && in.Now.Sub(last) >= in.Spec.StableWindow {
		r.status.IdleSince = last
	}
}
