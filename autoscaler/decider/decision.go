package decider

import "time"

// Stage is one step from load to count. Their values are their order, and may change.
type Stage int

// The stages. Each has a file of its own, but the last three share pace.go.
const (
	StageWindows Stage = iota
	StageTolerance
	StageRebound
	StageRush
	StageMemory
	StageSpare
	StageRatio
	StageActivation
	StagePanic
	StageStabilize
	StageLapse
	StagePolicies
	StageIdle
	StageHold
	StageBounds
	StagePause
	StagePace
	StagePending
	StageBudget
	// Stages is their number.
	Stages
)

func (s Stage) String() string {
	return [Stages]string{
		"windows", "tolerance", "rebound", "rush", "memory", "spare", "ratio", "activation", "panic",
		"stabilize", "lapse", "policies", "idle", "hold", "bounds", "pause", "pace", "pending", "budget",
	}[s]
}

// Decision is a count and how it came about.
type Decision struct {
	Count int32
	// ExcessBurstCapacity is negative when the activator should be in the request path.
	ExcessBurstCapacity int32
	Panicking           bool
	// Until is when the stage that settled the count lets it move, if the load stays. It is zero if no clock decides that.
	Until time.Time
	// Input is what the stages saw.
	Input Input

	counts [Stages]int32
	rush   rush
	// slowed is the direction of a move that is not finished.
	slowed int
	// adopted marks a count that was found, not decided.
	adopted bool
}

// After returns what a stage made of the number.
func (d *Decision) After(stage Stage) int32 { return d.counts[stage] }

// Settled returns the last stage that changed the number.
func (d *Decision) Settled() Stage {
	stage := Stages - 1
	for stage > StageWindows && !d.changed(stage) {
		stage--
	}
	return stage
}

// changed counts a pause even where it agrees with the load.
func (d *Decision) changed(stage Stage) bool {
	return d.counts[stage] != d.counts[stage-1] || stage == StagePause && d.Paused()
}

func (d *Decision) raised(stage Stage) bool { return d.counts[stage] > d.counts[stage-1] }
