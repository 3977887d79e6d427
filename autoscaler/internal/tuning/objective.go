package tuning

import "time"

// Planner is for meeting a latency objective.
type Planner struct {
	// These are for the rules.
	ChangeBand, PriorWeight, DrainShare, QueueSpreads, Patience float64
	// These are for the scores.
	StartCost, BurstDoubt, TierFactor, MemoryAges float64
	Memory, Borrowed                              time.Duration
	// These are for the choice.
	Young, Review, Lately                                           time.Duration
	LeastCorrection, CautiousSteps                                  float64
	Aim, Repay, Strictest, Loosest, Worth, SwitchGain, ForecastLead float64
	// These are for requests that are slow on the pod.
	SlowRequests, ProbeGain, SlowdownMemory      float64
	Measure, ProbeAgain, SlowDrain, SlowdownFade time.Duration
}

// Objective is shared by all revisions. Nothing changes it while Swell runs.
var Objective = Planner{
	// Chance hardly moves a short average 3 standard deviations from a long one.
	ChangeBand: 3,
	// The forecast starts as the average over 30 s, and about a minute of traffic outweighs that.
	PriorWeight: 30,
	// New pods should serve a queue within half their start-up time. Faster saves few late requests, and pods that start together slow each other.
	// While requests are too slow on the pod, a minute is soon enough.
	DrainShare: 0.5, SlowDrain: time.Minute,
	// A queue calls for pods once it is half as long as one that makes requests late.
	Patience: 0.5,
	// Chance seldom makes a queue of twice the load's square root.
	QueueSpreads: 2,

	// A pod start costs its start-up time, and this many pod-seconds more for the work that it gives the cluster.
	StartCost: 2,
	// The next burst may be larger than any so far, so a burst is scored as if its size were known only to within 60%.
	BurstDoubt: 0.6,
	// Loads within a factor of 2 share their scores.
	TierFactor: 2,
	// Scores fade over twice their age, so that the first minutes do not count for long, and later over three days.
	MemoryAges: 2, Memory: 72 * time.Hour,
	// A tier starts with this much of the other tiers' experience.
	Borrowed: 90 * time.Minute,

	// Scores are young until they have seen some silences and peaks. The cautious rule starts 4 steps up for each 9 in the
	// percentile, since one doubling of the load can make as many requests late as p99 allows in half an hour.
	Young: 45 * time.Minute, CautiousSteps: 4,
	// The scores of days change little in less time than this.
	Review: 30 * time.Second,
	// Real late requests correct the model. Those of the last ten minutes can raise its figures at once, and nothing lowers them by more than half.
	Lately: 10 * time.Minute, LeastCorrection: 0.5,
	// The aim is a little below what the objective allows, so that chance seldom takes the result above it.
	Aim: 0.95,
	// After twice as many late requests as were aimed for, the aim is about halved. A faster repayment costs more pods than it saves.
	Repay: 0.5, Strictest: 0.25, Loosest: 1.1,
	// Avoiding as many late requests as the objective allows may at most double the cost.
	Worth: 1,
	// Another basis must be 1% cheaper than the one in force. It must be 5% cheaper than the forecast, since peaks often win by luck.
	SwitchGain: 0.01, ForecastLead: 0.05,

	// Requests count as too slow after 12 more than the objective allows. That takes at least as long as one measure of the run time.
	SlowRequests: 12, Measure: 10 * time.Second,
	// Twice the pods have helped if requests run 10% faster, which is twice the noise of a measure. A probe that failed is repeated after an hour.
	ProbeGain: 0.1, ProbeAgain: time.Hour,
	// The slowdown rests on about the last two doublings or halvings of the arrivals for each pod.
	// While pods are shared it fades with time too, so that the small changes of every day can correct a probe that was wrong.
	SlowdownMemory: 1, SlowdownFade: time.Hour,
}
