package decider

import "time"

// panicState is the zero value while the revision is calm.
type panicState struct {
	// last is when the panic window was last over the threshold.
	last time.Time
	// peak is the highest count of this panic.
	peak int32
}

// initialPanic follows Knative, which guards pods that it finds running by starting in a panic.
func initialPanic(in Input) panicState {
	if in.Spec.Policy == Classic && in.Ready > 1 {
		return panicState{last: in.Now, peak: in.Ready}
	}
	return panicState{}
}

func (p *panicState) active() bool { return !p.last.IsZero() }

// surging reports whether the panic window is over the threshold now.
func surging(in Input) bool { return overThreshold(in, podsFor(in.Spec, in.Load.Panic)) }

// overThreshold leaves the spare pods out, so that a surge which they absorb replaces them at once.
func overThreshold(in Input, pods int32) bool {
	return float64(pods)/float64(max(in.Ready-in.Spec.spares(), 1)) >= in.Spec.PanicThreshold
}

// next starts or prolongs a panic, or ends one that has been under the threshold for a stable window.
func (p *panicState) next(in Input) panicState {
	switch {
	case surging(in):
		return panicState{last: in.Now, peak: p.peak}
	case in.Now.Sub(p.last) > in.Spec.StableWindow:
		return panicState{}
	}
	return *p
}

// hold keeps the count from falling during a panic. It remembers only what the windows asked for.
func (p *panicState) hold(spec Spec, current, windows, count int32) int32 {
	if !p.active() {
		return count
	}
	p.peak = max(p.peak, windows)
	return holdAt(spec, p.peak, current, count)
}

// ends is when the panic is over, if the load stays under the threshold.
func (p *panicState) ends(spec Spec) time.Time { return p.last.Add(spec.StableWindow) }

// holdAt raises count to an earlier level. Only Classic lets that add pods.
func holdAt(spec Spec, level, current, count int32) int32 {
	if spec.Policy != Classic {
		level = min(level, current)
	}
	return max(count, level)
}
