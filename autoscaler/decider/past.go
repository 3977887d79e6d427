package decider

import (
	"slices"
	"time"
)

// Past is what the pods and their owner still show of the changes that nobody here saw.
type Past struct {
	// Changed is no earlier than the last change of the count.
	Changed time.Time
	// Started holds when each pod was made.
	Started []time.Time
}

// Recall must follow New. It assumes the worst of what the past does not show: that the
// last change emptied the budget, and was as large a fall as the policies allow.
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

// limit is that of the policies, and allows no fall until the unseen ones have left their periods.
func (d *Decider) limit(in Input, current, count int32) (result int32, until time.Time) {
	if rules := in.Spec.DownRules; count < current && rules != nil && !rules.Disabled && !in.Spec.Unreachable {
		for _, l := range rules.Limits {
			if end := d.unseen.Add(l.Period); end.After(until) {
				until = end
			}
		}
		if until.After(in.Now) {
			return current, until
		}
	}
	return d.changes.limit(in, current, count)
}
