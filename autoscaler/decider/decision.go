package decider

import "fmt"

// Stage is one step from load to count. Their values are their order, and may change.
type Stage int

// The stages. Each has a file of its own.
const (
	StageWindows Stage = iota
	StageTolerance
	StageRatio
	StageActivation
	StagePanic
	StageStabilize
	StageHold
	StageBounds
	stages
)

// Decision is a count and how it came about.
type Decision struct {
	Count int32
	// ExcessBurstCapacity is negative when the activator should be in the request path.
	ExcessBurstCapacity int32
	Panicking           bool
	// Input is what the stages saw.
	Input Input

	counts [stages]int32
	// adopted marks a count that was found, not decided.
	adopted bool
}

// After returns what a stage made of the number.
func (d *Decision) After(stage Stage) int32 { return d.counts[stage] }

// Settled returns the last stage that changed the number.
func (d *Decision) Settled() Stage {
	stage := stages - 1
	for stage > StageWindows && d.counts[stage] == d.counts[stage-1] {
		stage--
	}
	return stage
}

// Reason explains the count in one line: what the load wants, and what else settled it.
func (d *Decision) Reason() string {
	if d.Settled() == StageWindows {
		return d.demand()
	}
	return d.demand() + "; " + d.limit()
}

func (d *Decision) demand() string {
	spec, load, want := d.Input.Spec, d.Input.Load, d.counts[StageWindows]
	switch {
	case d.adopted:
		return "no load measured yet"
	case want == 0:
		return fmt.Sprintf("no load for %v", spec.StableWindow)
	case want == 1 && load.Waiting > 0:
		return "a request waits"
	case d.Panicking && load.Panic > load.Stable:
		return fmt.Sprintf("panic: %s %.4g over %v at target %.4g wants %d", spec.Metric, load.Panic, spec.PanicWindow, spec.Target, want)
	}
	return fmt.Sprintf("%s %.4g over %v at target %.4g wants %d", spec.Metric, load.Stable, spec.StableWindow, spec.Target, want)
}

func (d *Decision) limit() string {
	stage, spec := d.Settled(), d.Input.Spec
	raised := d.counts[stage] > d.counts[stage-1]
	var cause string
	switch stage {
	case StageTolerance:
		cause = "tolerance keeps"
	case StageRatio:
		cause = "max-scale-up-rate allows"
		if raised {
			cause = "max-scale-down-rate keeps"
		}
	case StageActivation:
		cause = "activation-scale asks for"
	case StagePanic:
		cause = "panic keeps"
	case StageStabilize:
		cause = fmt.Sprintf("scale-down-delay of %v keeps", spec.DownDelay)
	case StageHold:
		cause = d.Input.Load.Missing + ", which keeps"
	default:
		cause = "max-scale allows"
		if raised {
			_, setting := spec.floor()
			cause = setting + " asks for"
		}
	}
	return fmt.Sprintf("%s %d", cause, d.Count)
}
