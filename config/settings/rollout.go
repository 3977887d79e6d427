package settings

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// A roll-out is slow if it is held up for slowWait, gains under slowGrowth pods a minute, or takes over slowRounds pod starts in a row.
const (
	slowWait   = time.Minute
	slowGrowth = 4
	slowRounds = 3
)

// slowRollOut finds limits that hold up a new revision, which starts at initial-scale whatever
// the old one had. It reports those in which a key of this place has a part.
func (p place) slowRollOut(l layer, spec decider.Spec) []Warning {
	var warnings []Warning
	warn := func(cause string, keys ...string) {
		for _, name := range keys {
			if spelling, found := p.find(keyNamed(name), l); found {
				warnings = append(warnings, Warning{ReasonSlow, spelling, fmt.Sprintf("%s slows a roll-out: %s", spelling, cause)})
				return
			}
		}
	}
	pace, paceKey := spec.Pace, paceSpellings[0]
	if spec.ClusterPace > 0 && (pace == 0 || spec.ClusterPace < pace) {
		pace, paceKey = spec.ClusterPace, "cluster-"+paceKey
	}

	// The revision gets no traffic before it has min-scale.
	short := float64(spec.MinScale - max(spec.InitialScale, 1))
	if seconds := short / pace; pace > 0 && seconds >= slowWait.Seconds() {
		warn(fmt.Sprintf("at %g pods a second, a new revision takes %.0f s to reach min-scale %d and become ready; raise initial-scale or the rate",
			pace, seconds, spec.MinScale), paceKey, "min-scale")
	}
	if rounds := math.Ceil(short / float64(spec.MaxPending)); spec.MaxPending > 0 && rounds > slowRounds {
		warn(fmt.Sprintf("with %d pending pods, a new revision takes %.0f pod starts in a row to reach min-scale %d and become ready; raise initial-scale or the limit",
			spec.MaxPending, rounds, spec.MinScale), "max-pending-pods", "min-scale")
	}

	// Then it gets all of it. Whoever has raised initial-scale has thought of that.
	start := max(spec.MinScale, 1)
	if spec.InitialScale > start || spec.MaxScale > 0 && spec.MaxScale <= start {
		return warnings
	}
	meets := func(limit string) string {
		return fmt.Sprintf("a new revision takes all traffic at a count of %d, and %s; set initial-scale to the usual count", start, limit)
	}
	if spec.UpDelay >= slowWait {
		warn(meets(fmt.Sprintf("cannot grow for %v", spec.UpDelay)), "scale-up-delay", behaviorKey)
	}
	if perMinute := growthPerMinute(spec.UpRules, start); perMinute < slowGrowth {
		warn(meets(fmt.Sprintf("gains %.2g pods a minute", perMinute)), behaviorKey)
	}
	if perMinute := pace * 60; pace > 0 && perMinute < slowGrowth {
		warn(meets(fmt.Sprintf("gains %.2g pods a minute", perMinute)), paceKey)
	}
	return warnings
}

func growthPerMinute(rules *decider.Rules, start int32) float64 {
	switch {
	case rules != nil && rules.Disabled:
		return 0
	case rules == nil || len(rules.Limits) == 0:
		return math.Inf(1)
	}
	rates := make([]float64, len(rules.Limits))
	for i, l := range rules.Limits {
		rates[i] = float64(l.Steps(start)) / l.Period.Minutes()
	}
	if rules.Strictest {
		return slices.Min(rates)
	}
	return slices.Max(rates)
}
