package decider

import (
	"fmt"
	"time"
)

var staleGrowthStage = stage{
	name: "lapse", apply: dropStaleGrowth,
	verb: func(d *Decision, _ bool) string {
		return fmt.Sprintf("growth was put off and the last %v no longer ask for it, which keeps", d.Input.Spec.PanicWindow)
	},
}

// dropStaleGrowth lets growth that was put off go on only as far as the panic window or an urgent proposal still asks for it.
// Otherwise a spike that is long gone would add pods.
func dropStaleGrowth(e *evaluation, count int32) (result int32, until time.Time) {
	if !e.history.last.putOff() {
		return count, until
	}
	in := e.Input
	fresh := max(wanted(in, in.Load.Panic), e.urgent)
	return min(count, max(e.current(), activate(in.Spec, fresh, addSparePods(in, fresh)))), until
}

// putOff reports whether a delay, a policy or the pace has kept the count below what was asked for.
func (d *Decision) putOff() bool {
	return d.counts[StagePolicies] < max(d.counts[StagePanic], d.counts[StageStabilize]) || d.paced()
}
