package decider

import "time"

const (
	// A fall has failed if it is undone within failsWithin stable windows, and requests have become slower by this factor.
	failsWithin = 3
	slower      = 1.1
	// It is tried again at this share of the load, or after retryAfter stable windows.
	retryAt    = 0.85
	retryAfter = 30
)

// fall is the last fall of the count. Where a fuller pod is a slower one, fewer pods
// make more load, and the count would go up and down for ever unless it learned that.
type fall struct {
	to      int32
	at      time.Time
	load    float64
	service time.Duration
	failed  bool
}

// next follows a decision that changed the count from the given one.
func (f fall) next(in Input, from, to int32) fall {
	switch {
	case to < from && !f.forbids(in):
		return fall{to: to, at: in.Now, load: in.Load.Stable, service: in.Load.Service}
	case to > from && from == f.to && from > 0 && f.service > 0 && in.Now.Sub(f.at) < failsWithin*in.Spec.StableWindow:
		f.failed = f.failed || in.Load.Service.Seconds() > slower*f.service.Seconds()
	}
	return f
}

// forbids reports whether the count that failed would fail again.
func (f fall) forbids(in Input) bool {
	return f.failed && in.Load.Stable > retryAt*f.load && f.load <= float64(f.to)*in.Spec.Target && in.Now.Sub(f.at) < retryAfter*in.Spec.StableWindow
}

// rebound keeps the pods that would soon be started again: those that the short window asks for, and one more than a count that failed.
func (f fall) rebound(in Input, current, count int32) int32 {
	if in.Spec.Policy == Classic {
		return count
	}
	kept := podsFor(in.Spec, in.Load.Panic)
	if f.forbids(in) {
		kept = max(kept, f.to+1)
	}
	return max(count, min(current, kept))
}
