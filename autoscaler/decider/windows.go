package decider

import "time"

// Span is a stretch of time with an even load.
type Span struct {
	From, To time.Time
	Load     float64
}

// Windows holds a revision's recent load, for the stable and the panic average.
// The zero value is empty. It is not safe for concurrent use.
type Windows struct {
	stable, panic window
}

// Add records a span, on top of what other sources saw at the same time.
// A span with no load still counts as time in which the revision was watched.
func (w *Windows) Add(spec Spec, span Span) {
	if !span.To.After(span.From) {
		return
	}
	w.resize(spec)
	w.stable.add(span)
	w.panic.add(span)
}

// Remove takes back load that Add has recorded, as far as the windows still hold it.
func (w *Windows) Remove(span Span) {
	w.stable.remove(span)
	w.panic.remove(span)
}

// Averages returns both averages at now. The estimates stand in for load
// that has not been reported yet; they end by now, and are not recorded.
func (w *Windows) Averages(spec Spec, now time.Time, estimates []Span) (stable, panicLoad float64) {
	w.resize(spec)
	return w.stable.average(spec, now, estimates), w.panic.average(spec, now, estimates)
}

// Compact frees the memory of a window that holds no load. It changes no average.
func (w *Windows) Compact() {
	w.stable.compact()
	w.panic.compact()
}

func (w *Windows) resize(spec Spec) {
	w.stable.resize(spec.StableWindow)
	w.panic.resize(spec.PanicWindow)
}
