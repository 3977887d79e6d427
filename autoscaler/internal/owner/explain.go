package owner

import (
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/explain"
)

const keptChanges = 10

// Changes are the last ones, oldest first. The list is replaced, never edited.
type Changes []explain.Change

// Add notes that a plan has been carried out.
func (c *Changes) Add(from int32, plan *Plan, now time.Time) {
	older := (*c)[max(0, len(*c)-keptChanges+1):]
	*c = append(slices.Clip(older), explain.Change{Time: now, From: &from, To: plan.Count, Steps: 1, Reason: plan.Reason()})
}

// Explain leaves out the stages unless whole is set.
func (p *Plan) Explain(whole bool) explain.Revision {
	answer := explain.Summary(&p.Status.Decision, p.Status.Load)
	if p.kept != "" {
		answer.Reason, answer.Hold = p.kept, explain.Hold{Stage: "reconciler", Says: p.kept, Awaits: "that time has passed"}
	}
	if whole {
		answer.Stages = explain.Stages(&p.Status.Decision)
	}
	return answer
}
