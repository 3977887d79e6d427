package decider

import (
	"slices"
	"time"
)

// Past is what the pods and their workload still show of changes that this autoscaler did not see.
type Past struct {
	// Changed is no earlier than the last change of the count.
	Changed time.Time
	// Started holds when each pod was made.
	Started []time.Time
}

// Recall gives a new decider the history that can be recovered, so that a restart does not reset the rate limits. It assumes the
// worst of what the past does not show: that the last change emptied the budget, and was as large a scale-down as the policies allow.
func (d *Decider) Recall(past Past) {
	d.budget.EmptyAt(past.Changed)
	d.unseen = past.Changed
	started := slices.SortedFunc(slices.Values(past.Started), time.Time.Compare)
	for before := range min(int(d.replicas), len(started)+1) {
		// A pod that is younger than the last change, or missing, stands for one that was asked for by then.
		at := past.Changed
		if before < len(started) && started[before].Before(at) {
			at = started[before]
		}
		d.changes.record(at, int32(before))
	}
}

// Missed assumes the same of changes that went unseen later, up to the given time.
func (d *Decider) Missed(changed, now time.Time) {
	d.budget.Advance(now, d.budget.Rate())
	d.budget.EmptyAt(changed)
	d.unseen = changed
}
