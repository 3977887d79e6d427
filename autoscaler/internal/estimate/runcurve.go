package estimate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/swell/swell/internal/times"
)

// runCurve is the run time of requests against the rate at which each pod serves them.
type runCurve struct {
	// levels are in the order of their rates.
	levels []level
	added  int
}

// level holds the samples of about one rate.
type level struct {
	step int
	sums runSums
	// latest is the number of its latest sample, and latestLogRun that sample's log run time.
	latest       int
	latestLogRun float64
}

// runSums are weighted sums over samples.
type runSums struct {
	samples, rate, run, logRun, logRunSquared float64
}

func (s runSums) plus(o runSums, weight float64) runSums {
	return runSums{s.samples + weight*o.samples, s.rate + weight*o.rate, s.run + weight*o.run, s.logRun + weight*o.logRun, s.logRunSquared + weight*o.logRunSquared}
}

func (s runSums) times(weight float64) runSums { return runSums{}.plus(s, weight) }

func (s runSums) means() runSums { return s.times(1 / s.samples) }

func stepOf(rate float64) int {
	return int(math.Floor(math.Log(rate) / math.Log(crowdingTuning.LevelRatio)))
}

// add ages the levels, adds a sample to its own, and returns that level's step.
func (c *runCurve) add(rate, run float64) int {
	for i := range c.levels {
		c.levels[i].sums = c.levels[i].sums.times(1 - 1/crowdingTuning.KeptSamples)
	}
	c.levels = slices.DeleteFunc(c.levels, func(l level) bool { return l.sums.samples < crowdingTuning.ForgottenBelow })
	step := stepOf(rate)
	i, found := slices.BinarySearchFunc(c.levels, step, func(l level, step int) int { return cmp.Compare(l.step, step) })
	if !found {
		c.levels = slices.Insert(c.levels, i, level{})
	}
	logRun := math.Log(run)
	sums := c.levels[i].sums.plus(runSums{1, rate, run, logRun, logRun * logRun}, 1)
	c.added++
	c.levels[i] = level{step, sums.times(min(1, crowdingTuning.LevelSamples/sums.samples)), c.added, logRun}
	return step
}

// bend divides a curve into calm levels, and slower busy ones from step on. It holds the means of each side.
type bend struct {
	step       int
	calm, busy runSums
}

// slow reports whether a log run time is more like those of the busy side.
func (b bend) slow(logRun float64) bool { return logRun > (b.calm.logRun+b.busy.logRun)/2 }

// podRate extends the line through both sides of a bend: each further request on a pod adds 1/podRate to the run time, and a pod
// holds rate*run requests. The slowest levels say the most about the limit, so they are weighted as least squares would weight them.
func (c *runCurve) podRate(b bend) float64 {
	var sums runSums
	for _, l := range c.levels {
		if run := l.sums.means().run; l.step >= b.step {
			sums = sums.plus(l.sums, run*run)
		}
	}
	busy, fast := sums.means(), math.Exp(b.calm.logRun)
	return (busy.rate*busy.run - b.calm.rate*fast) / (busy.run - fast)
}

// bend finds the clearest bend. There is none if the slowdown is small, if chance could explain it, or if busy pods have been fast again since.
func (c *runCurve) bend() (best bend, found bool) {
	var all, busy runSums
	for _, l := range c.levels {
		all = all.plus(l.sums, 1)
	}
	clearest, tune := crowdingTuning.StandardErrors, crowdingTuning
	for _, l := range slices.Backward(c.levels) {
		busy = busy.plus(l.sums, 1)
		calm := all.plus(busy, -1)
		if busy.samples < tune.LeastBusySamples || calm.samples < tune.LeastCalmSamples {
			continue
		}
		b := bend{l.step, calm.means(), busy.means()}
		// The busy side says little of chance: it may have few samples, and run times keep growing in an overload.
		noise := max(b.calm.logRunSquared-b.calm.logRun*b.calm.logRun, tune.LeastNoise*tune.LeastNoise)
		slower := b.busy.logRun - b.calm.logRun
		if errors := slower / math.Sqrt(noise/calm.samples+noise/busy.samples); errors > clearest && slower > math.Log(tune.SlowerFactor) {
			best, clearest, found = b, errors, true
		}
	}
	return best, found && best.slow(c.latestLogRun(max(best.step, stepOf(best.busy.rate)-1)))
}

// latestLogRun is that of the latest sample at or above a step.
func (c *runCurve) latestLogRun(from int) float64 {
	var latest level
	for _, l := range c.levels {
		if l.step >= from && l.latest > latest.latest {
			latest = l
		}
	}
	return latest.latestLogRun
}

// leastBusyRun is the run time at the lowest levels below a step. The mean is geometric, so a stray slow sample hardly moves it.
func (c *runCurve) leastBusyRun(below int) time.Duration {
	var sums runSums
	for _, l := range c.levels {
		if l.step < below && sums.samples < crowdingTuning.LevelSamples {
			sums = sums.plus(l.sums, 1)
		}
	}
	return times.Seconds(math.Exp(sums.means().logRun))
}
