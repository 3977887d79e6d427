package decider

import "time"

var boundsStage = stage{
	name: "bounds", apply: applyBounds, awaits: always("the setting changes"), alwaysNamed: true,
	verb: func(d *Decision, raised bool) string {
		if _, setting := d.Input.Spec.floor(); raised {
			return setting + " asks for"
		}
		return scheduled(d.Input.Spec.scheduledMax, "max-scale") + " allows"
	},
}

func applyBounds(e *evaluation, count int32) (result int32, until time.Time) {
	spec := &e.Input.Spec
	result = spec.Bound(count)
	// Finding a schedule's next change is slow. Only an explanation and the deadline of a tick need it.
	if spec.Schedule != nil && (result != count || e.free == upOrDown && !e.deadline.Equal(e.Input.Now)) {
		until = spec.Schedule.Next(e.Input.Now)
	}
	return result, until
}

// Bound keeps a count within the spec's bounds. Where they cross, the maximum wins.
func (s Spec) Bound(count int32) int32 {
	floor, _ := s.floor()
	count = max(count, floor)
	if s.MaxScale > 0 {
		count = min(count, s.MaxScale)
	}
	return count
}

// floor returns the least count, and the setting that demands it.
func (s Spec) floor() (count int32, setting string) {
	if s.KeepLastPod {
		count, setting = 1, "enable-scale-to-zero: false"
	}
	if s.Unreachable {
		return count, setting
	}
	// One initial pod needs no floor: it stays until it is ready or the progress deadline passes.
	if s.InitialScale > 1 {
		count, setting = s.InitialScale, "initial-scale"
	}
	if s.MinScale > 0 && s.MinScale >= count {
		count, setting = s.MinScale, scheduled(s.scheduledMin, "min-scale")
	}
	return count, setting
}

func scheduled(is bool, bound string) string {
	if is {
		return "the schedule's " + bound
	}
	return bound
}
