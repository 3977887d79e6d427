package owner

import (
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/explain"
)

const keptChanges = 10

// Changes is the log of a revision's last changes of the count. The zero value is empty.
type Changes struct {
	list []explain.Change
	// paced says that the last entry is a step of a longer scale-up.
	paced bool
}

// Add logs a change. paced says that a rate limit cut it short: the next scale-up then joins
// the same entry, since the steps would soon crowd out all other changes.
func (c *Changes) Add(from, to int32, reason string, paced bool, now time.Time) {
	change := explain.Change{Time: now, From: &from, To: to, Steps: 1, Reason: reason}
	older := c.list[max(0, len(c.list)-keptChanges+1):]
	if c.paced && to > from {
		last := c.list[len(c.list)-1]
		change.From, change.Steps, older = last.From, last.Steps+1, c.list[:len(c.list)-1]
	}
	c.list, c.paced = append(slices.Clone(older), change), paced
}

// List returns the entries, oldest first. A later Add does not change the slice, so another goroutine may read it.
func (c *Changes) List() []explain.Change { return c.list }
