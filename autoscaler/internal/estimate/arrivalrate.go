package estimate

import (
	"math"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/internal/times"
)

// arrivalRate is a fading average of the arrivals a second, with the same lag as the stable window.
type arrivalRate struct {
	rate float64
	at   time.Time
}

func (a *arrivalRate) add(spec decider.Spec, arrivals float64, at time.Time) {
	if arrivals > 0 {
		a.rate, a.at = a.perSecond(spec, at)+arrivals/(spec.StableWindow.Seconds()/2), times.Later(a.at, at)
	}
}

// perSecond is 0 once nothing has arrived for a stable window.
func (a *arrivalRate) perSecond(spec decider.Spec, now time.Time) float64 {
	age := max(0, now.Sub(a.at))
	if age >= spec.StableWindow {
		return 0
	}
	return a.rate * math.Exp(-age.Seconds()/(spec.StableWindow.Seconds()/2))
}
