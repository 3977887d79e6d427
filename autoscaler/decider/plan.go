package decider

import (
	"fmt"
	"time"
)

// Plan is the pods that an objective needs. While it has a cause, it replaces the policy's rules and the panic.
type Plan struct {
	Pods  int32
	Cause PlanCause
	// Unmet is set while more pods cannot meet the objective.
	Unmet Unmet
	// Load is the in-flight requests that the cause expects, and Margin those that the pods have room for beyond them.
	Load, Margin float32
	// Until is when the plan changes if no request comes, or zero for never. It is also zero while requests are in flight.
	Until time.Time
}

// PlanCause is what sets the pods of a Plan.
type PlanCause uint8

// The zero value is no plan.
const (
	// ForForecast is the load that is expected when a new pod would be ready.
	ForForecast PlanCause = iota + 1
	// ForPeak is the load of recent peaks.
	ForPeak
	// ForPattern is a burst that comes by the clock.
	ForPattern
	// ForQueue is the requests that wait.
	ForQueue
	// ForSlowRequests is a trial with more pods, to see whether requests then run faster.
	ForSlowRequests
	// ForNextRequest is the last pod, or none after a long enough silence.
	ForNextRequest
)

// Unmet says why more pods cannot meet an objective.
type Unmet uint8

// The zero value means that more pods can meet the objective.
const (
	// SlowAlone means that requests take too long although they have a pod to themselves.
	SlowAlone Unmet = iota + 1
	// SlowAnyway means that requests take too long, and that a trial with more pods did not make them faster.
	SlowAnyway
)

// Says explains why the objective cannot be met. The words stay the same for as long as the cause does.
func (u Unmet) Says(o Objective) string {
	if u == 0 {
		return ""
	}
	where := "even with a pod to themselves"
	if u == SlowAnyway {
		where = "and more pods did not make them faster"
	}
	return fmt.Sprintf("More pods cannot meet the objective %q: over %.4g%% of requests spend more than %v in the app, %s. "+
		"The app or one of its dependencies is too slow. Swell runs only the pods that keep up with the load", o, 100*o.LateShare(), o.Within, where)
}

func (in *Input) planned() bool { return in.Load.Plan.Cause != 0 }

// planRule asks for the pods of the plan.
var planRule = proposer{StageWindows, func(e *evaluation) Proposal {
	plan := &e.Input.Load.Plan
	e.urgent = max(plan.Pods, wanted(e.Input, 0))
	return Proposal{Pods: e.urgent, MayAdd: true, Until: plan.Until, Reason: planned{}}
}}

type planned struct{}

func (planned) say(d *Decision, count int32) string {
	plan, objective := &d.Input.Load.Plan, d.Input.Spec.Objective
	load := fmt.Sprintf("%.1f in-flight requests", plan.Load)
	if plan.Margin >= 0.05 {
		load += fmt.Sprintf(" and room for %.1f more", plan.Margin)
	} else if plan.Margin <= -0.05 {
		load += fmt.Sprintf(", of which %.1f may wait", min(-plan.Margin, plan.Load))
	}
	var why string
	switch plan.Cause {
	case ForForecast:
		why = "a forecast of " + load
	case ForPeak:
		why = "recent peaks of " + load
	case ForPattern:
		why = "a burst that is due by the clock, of " + load
	case ForQueue:
		why = fmt.Sprintf("a queue of %.0f requests", plan.Load)
	case ForSlowRequests:
		why = "requests that are too slow on fuller pods"
	case ForNextRequest:
		if why = "the next request"; count == 0 {
			return fmt.Sprintf("%v needs no pod after this long without a request", objective)
		}
	}
	if plan.Unmet != 0 {
		return fmt.Sprintf("requests are too slow for %v, and more pods would not help; keeping up needs %d for %s", objective, count, why)
	}
	return fmt.Sprintf("%v needs %d for %s", objective, count, why)
}
