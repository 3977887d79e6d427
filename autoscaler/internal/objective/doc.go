// Package objective finds the fewest pods that meet a latency objective.
//
// The offered load, which is the requests that would be in flight if none had to wait, hardly depends on the number
// of pods. So each second the planner replays it against many simple rules, each with simulated pods of its own, and
// scores each rule for its pod-seconds and its late requests. The real pods follow the cheapest rule that meets the objective.
//
// A rule is a basis and a margin. The basis is a load to be ready for: a forecast, or the recent peaks. The margin is
// a multiple of that load's square root, which is how far random arrivals stray. All rules add pods for a queue
// that will outlast a pod's start-up, and for the bursts that have been coming by the clock.
//
// The real late requests correct the choice in two ways: they show how far the model is off, and how much of the
// objective's allowance is spent. Requests that are slow on the pod are watched apart, since pods may not help them.
//
// Time is an argument, and nothing here is safe for concurrent use. Unless a name says otherwise, a time is in seconds.
package objective
