package objective

import (
	"math"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

// runTimeRequests is about how many requests the variation of the run time rests on.
const runTimeRequests = 1000

// Until this many requests have ended, the unfinished ones make the service time seem far too long.
const firstRequests = 50

// runTimes sums up the run times of some completed requests.
type runTimes struct{ count, sum, squares float64 }

func (r *runTimes) add(kept float64, totals collector.Totals, timings *collector.Timings) {
	*r = runTimes{r.count*kept + totals.Completions, r.sum*kept + totals.ServiceSeconds, r.squares*kept + timings.RunSquares}
}

// variation is the standard deviation over the mean. Until requests are timed, it is taken to be 1.
func (r *runTimes) variation() float64 {
	if r.sum == 0 {
		return 1
	}
	return math.Sqrt(max(0, r.squares*r.count/(r.sum*r.sum)-1))
}

// app learns how the app behaves on a pod, and keeps the model of a pod up to date.
type app struct {
	pod      podModel
	runs     runTimes
	open     measure
	slowdown slowdown
	slow     slowWatch
	// crowded says that the model has a slowdown, and proved that the last measure ended a probe which found one.
	crowded, proved bool
	// floor is the share of requests that the model has late even on an idle pod.
	floor float64
	// judged says that activators count the late requests, and timed that this count is the one to steer by.
	judged, timed bool
}

// add takes a report's change, and returns how many of its late requests no number of pods would have saved.
func (a *app) add(totals collector.Totals, timings *collector.Timings) (unavoidable float64) {
	a.runs.add(math.Exp(-totals.Completions/runTimeRequests), totals, timings)
	a.open.add(totals, timings)
	a.judged = a.judged || timings.Judged > 0
	if unavoidable = timings.Slow; a.pod.slowdown > 0 {
		unavoidable = min(unavoidable, a.floor*timings.Judged)
	}
	a.slow.judged, a.slow.slow = a.slow.judged+timings.Judged, a.slow.slow+unavoidable
	return unavoidable
}

// pass takes the seconds since it was last called. It reports whether requests have stopped being too slow.
func (a *app) pass(in *decider.Input, seconds float64) (recovered bool) {
	recovered = a.slow.watch(in, seconds)
	switch m := &a.open; {
	case in.Ready < max(1, a.slow.pods):
		*m = measure{}
	case in.Load.Offered+in.Load.Running > 0:
		seconds = min(seconds, openSeconds)
		m.seconds, m.podSeconds = m.seconds+seconds, m.podSeconds+seconds*float64(in.Ready)
		if m.enough() {
			a.slowdown.add(*m)
			if a.proved = a.slow.judge(in, m, a.crowded); a.proved {
				a.slowdown.prove(&a.slow.before, m)
			}
			*m = measure{}
		}
	}
	return recovered
}

// update works the model out again. It reports whether pods have turned out to slow down under load, or not to.
func (a *app) update(in *decider.Input, averages *averages) (changed bool) {
	was := a.crowded
	a.pod.slots, a.pod.startup = in.Spec.Capacity, in.Startup.Seconds()
	if a.updateRun(in, averages); a.pod.run == 0 {
		return false
	}
	a.updateGoal(in)
	return was != a.crowded
}

// updateRun sets the model's run time and its slowdown.
func (a *app) updateRun(in *decider.Input, averages *averages) {
	pod := &a.pod
	pod.slowdown = 0
	if added, alone := a.slowdown.perRequest(), a.slowdown.alone; added > 0 && alone.above > 0 {
		run := alone.above / alone.below
		// A slowdown is given up only when it is clearly too small to matter on a full pod.
		full := added / run * (pod.slots - 1)
		if a.crowded = full > 0.1 && (a.crowded || a.proved || full > 0.5 && in.Load.Crowding.PodRate > 0); a.crowded {
			pod.run, pod.slowdown = run, min(1, added/run)
		}
	} else {
		a.crowded = false
	}
	if recent := in.Load.Service.Seconds(); recent > 0 && !a.crowded {
		if a.runs.count > 0 && a.runs.count < firstRequests {
			recent = min(recent, 2*a.runs.sum/a.runs.count+1e-6)
		}
		// The long average has less noise, and the recent requests show a change sooner.
		if pod.run = recent; averages.rate[span32m] > 0 && averages.age > 60 {
			pod.run = min(max(averages.load[span32m]/averages.rate[span32m], recent/1.25), recent*1.25)
		}
	}
}

// updateGoal tells the model which requests are late.
func (a *app) updateGoal(in *decider.Input) {
	pod, objective := &a.pod, in.Spec.Objective
	// Without a concurrency limit nothing waits for a slot. The time that a request loses to the others on its pod then counts as its wait.
	a.timed = a.judged && (objective.Latency || !in.Spec.Unlimited)
	g := goal{within: objective.Within.Seconds(), latency: objective.Latency, shared: in.Spec.Unlimited, variation: a.runs.variation(), allowed: objective.LateShare()}
	if a.floor = 0; g.latency {
		a.floor = pod.slowShare(g)
	}
	if pod.drain = tune.DrainShare * (pod.startup + pod.run); a.slow.suspect() {
		// Haste saves no request that is too slow anyway, and many starting pods may be what slows it.
		pod.drain = max(pod.drain, tune.SlowDrain.Seconds())
	}
	switch {
	case a.slow.tooSlow || a.crowded && a.floor > 0.5:
		g = goal{within: pod.run, shared: true, variation: g.variation} // Pods that only keep up may take twice as long.
	case a.floor > 0.5:
		g = goal{within: g.within / 2, variation: g.variation} // A stream runs for longer than it is timed, so only its wait can be planned for.
	}
	pod.aimAt(g)
}
