package multiscaler

import (
	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/collector"
)

// Objective says how a revision's objective is being met. It is nil if the revision has none, or is not tracked.
func (m *Multiscaler) Objective(key collector.Key) *explain.Objective {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.revisions[key]
	if r == nil || !r.target.Spec.Objective.IsSet() {
		return nil
	}
	r.catchUp(m.lastTick)
	return new(r.estimate.ExplainObjective(r.target.Spec.Objective))
}
