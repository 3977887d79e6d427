package owner

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// LastPod keeps a revision's first and last pod for as long as Knative would.
type LastPod struct {
	// Established says that the revision ran before it was first seen.
	Established bool

	initialized bool
	// awake is when the count last left zero, and idle since when the load has wanted none.
	awake, idle time.Time
}

// Observe returns the spec without its initial scale, once that many pods have been ready.
func (l *LastPod) Observe(spec decider.Spec, ready int32) decider.Spec {
	if l.initialized = l.initialized || l.Established || ready >= spec.InitialScale; l.initialized {
		spec.InitialScale = 0
	}
	return spec
}

// Keep returns the count to put in force, and a reason if that is not the one decided.
func (l *LastPod) Keep(spec decider.Spec, retention time.Duration, decided, asked int32, now time.Time) (count int32, reason string) {
	if asked == 0 || l.awake.IsZero() {
		l.awake = now
	}
	if decided > 0 {
		l.idle = time.Time{}
		return decided, ""
	}
	if l.idle.IsZero() {
		l.idle = now
	}
	switch {
	case !l.initialized:
		return 1, "initial-scale asks for 1"
	case asked == 0 || spec.IdleTimeout > 0 || spec.Pause.AtZero(asked):
	case now.Sub(l.awake) < spec.StableWindow:
		return 1, "the last pod stays for one window"
	case now.Sub(l.idle) < retention && !spec.Unreachable: // As in a cluster, a revision without a route is not retained.
		return 1, "scale-to-zero-pod-retention-period keeps 1"
	}
	return 0, ""
}
