package objective

import (
	"cmp"
	"math"
	"slices"
)

const (
	day = 24 * 3600
	// keptBursts bounds the memory and the search. burstMemory covers a week, so that a daily pattern outlasts a weekend.
	keptBursts, burstMemory = 64, 8 * day
	// checkedPeriods is how many periods back a pattern is looked for.
	checkedPeriods = 8
	// repeatChance is how often a true pattern is taken to keep its time, and leastOdds by how much it must be likelier than chance.
	repeatChance, leastOdds = 0.8, 30
	// similarFactor is how much two bursts of one pattern may differ in load.
	similarFactor = 3
)

// A burst is a sudden rise of the traffic, or traffic after a silence. Times are seconds, and start is Unix time.
type burst struct {
	start, length float64
	// load is what its requests met on average.
	load float64
	// blur is how inexact start is.
	blur float64
	// period is the time after which it is expected again, or 0.
	period float64
}

// early is how far from its time the next burst may come.
func (b *burst) early(period float64) float64 { return b.blur + period/500 }

func (b *burst) resembles(other *burst) bool {
	return max(b.load, other.load) <= similarFactor*(min(b.load, other.load)+1)
}

// patterns finds the bursts that come by the clock: those of a timer, and those at one time of each day.
// A burst predicts only the next one, so a pattern is dropped the first time that it is wrong.
type patterns struct {
	// past is in the order of time.
	past []burst
	// open is the burst that is under way, if its start is not 0. usual is the arrivals a second before it, and sum and squares add up its load.
	open         burst
	usual        float64
	sum, squares float64
}

// watch takes the second that ends at now. woke says that it ends a silence. It returns the period of a pattern that it has just found, or 0.
func (p *patterns) watch(a *averages, d demand, woke bool, now float64) (period float64) {
	if p.open.start == 0 {
		p.usual = a.rate[span8m]
	}
	span := risen(a, max(p.usual, a.rate[span8m]))
	switch {
	case p.open.start == 0 && woke:
		p.open, p.sum, p.squares = burst{start: now - 1, blur: 3}, 0, 0
	case p.open.start == 0 && span > 0:
		p.open, p.sum, p.squares = burst{start: now - 1 - span/2, blur: 3 + span/2}, 0, 0
	case p.open.start == 0:
		return 0
	}
	b := &p.open
	if p.sum, p.squares = p.sum+d.load, p.squares+d.load*d.load; d.load > 0 && d.load >= b.load/2 {
		b.load, b.length = p.squares/p.sum, now-b.start
	}
	if quiet := now - b.start - b.length; span > 0 && quiet < 10+b.length/4 || quiet < 3 && now-b.start < 10 {
		return 0
	}
	period = p.remember(*b)
	p.open = burst{}
	return period
}

// risen returns the shortest span over which far more requests have arrived than the usual rate explains, or 0.
func risen(a *averages, usual float64) float64 {
	for i, span := range spans[:span2m] {
		if a.rate[i] > 1.5*usual+5*math.Sqrt(usual/(2*span))+2/span && a.rate[0] > a.rate[i]/2 {
			return span
		}
	}
	return 0
}

// remember adds a burst that has ended, and returns its period if it is the first of its pattern to predict another.
func (p *patterns) remember(b burst) float64 {
	if b.load == 0 || b.length > day/2 {
		return 0
	}
	p.past = slices.DeleteFunc(p.past, func(old burst) bool { return old.start < b.start-burstMemory })
	var similar []*burst
	for i := range p.past {
		if old := &p.past[i]; b.resembles(old) {
			similar = append(similar, old)
		}
	}
	best, known := float64(leastOdds), false
	try := func(period, tried float64) {
		if odds, before := oddsOf(&b, period, similar); odds/tried > best && period > b.length+2*b.early(period) {
			best, b.period, known = odds/tried, period, before != nil && before.period > 0
		}
	}
	try(day, 1)
	for i, old := range slices.Backward(similar) {
		// Of many gaps, one will repeat by chance.
		rank := float64(len(similar) - i)
		if period := b.start - old.start; period < day/2 {
			try(period, 10*rank*rank)
		}
	}
	if len(p.past) == keptBursts {
		// Large bursts are kept for longer than small ones, and those that predict one the longest.
		worth := func(old burst) float64 {
			if old.start+old.period+old.length > b.start {
				return math.Inf(1)
			}
			return old.load * old.load / (b.start - old.start)
		}
		least := slices.Index(p.past, slices.MinFunc(p.past, func(x, y burst) int { return cmp.Compare(worth(x), worth(y)) }))
		p.past = slices.Delete(p.past, least, least+1)
	}
	p.past = append(p.past, b)
	if known {
		return 0
	}
	return b.period
}

// oddsOf says how much likelier the earlier bursts are if b repeats with the period than if it does not. It also returns the one a period before b.
func oddsOf(b *burst, period float64, earlier []*burst) (best float64, before *burst) {
	odds, at, next, slack := 1.0, b.start, len(earlier)-1, b.early(period)
	for k := range checkedPeriods {
		at -= period
		for next >= 0 && earlier[next].start > at+slack {
			next--
		}
		switch {
		case next < 0:
			return best, before
		case earlier[next].start < at-slack:
			odds *= 1 - repeatChance
		default:
			at = earlier[next].start
			// The gap that gave the period is no evidence for it.
			if k > 0 || period == day {
				odds *= repeatChance / min(1, 2*slack*float64(len(earlier)-next)/(b.start-at))
			}
			if best = max(best, odds); k == 0 {
				before = earlier[next]
			}
		}
	}
	return best, before
}

// expect returns the load of the largest burst that is under way or due within a start-up time, and the next time at which that can change, which may be infinite.
func (p *patterns) expect(now, startup float64) (load, changes float64) {
	changes = math.Inf(1)
	for i := range p.past {
		b := &p.past[i]
		if b.period == 0 {
			continue
		}
		again, early := b.start+b.period, b.early(b.period)
		switch from, to := again-early-startup-1, again+b.length+early; {
		case now < from:
			changes = min(changes, from)
		case now < to:
			load, changes = max(load, b.load), min(changes, to)
		}
	}
	return load, changes
}
