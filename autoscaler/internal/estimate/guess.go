package estimate

import (
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/tuning"
)

// guess is the waiting requests of one activator that entered the windows as load because their service time was unknown.
type guess struct {
	spans []decider.Span
	// most is the longest that the queue has been.
	most float64
}

func (g *guess) add(spec decider.Spec, span decider.Span, waiting float64) {
	g.forget(spec, span.To)
	g.spans, g.most = append(g.spans, span), max(g.most, waiting)
}

// forget drops the spans that have left the windows.
func (g *guess) forget(spec decider.Spec, now time.Time) {
	g.spans = slices.DeleteFunc(g.spans, func(span decider.Span) bool { return now.Sub(span.To) > spec.StableWindow })
	if len(g.spans) == 0 {
		*g = guess{}
	}
}

// correct replaces the guess in the windows by the work that the queue really held, and reports whether it did. It waits until most
// of the requests are gone: if each answer brings a new request, or they are still running, the guess was right.
func (g *guess) correct(spec decider.Spec, windows *decider.Windows, inFlight, service float64, now time.Time) bool {
	if g.forget(spec, now); inFlight >= g.most*tuning.Values.Queue.WorkedOffShare {
		return false
	}
	var guessed float64
	for _, span := range g.spans {
		guessed += span.Load * span.To.Sub(span.From).Seconds()
	}
	wrong, spans := 1-g.most*service/guessed, g.spans
	if *g = (guess{}); wrong < 1-tuning.Values.Queue.WorkedOffShare {
		return false
	}
	for _, span := range spans {
		span.Load *= wrong
		windows.Remove(span)
	}
	return true
}
