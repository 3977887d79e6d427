package objective

import (
	"math"
	"slices"
)

// A basis is one way to say what load to be ready for. A rule adds a margin to it.
type basis struct {
	kind kind
	// over is the seconds that a peak or a burst is remembered for.
	over float64
	// slack is how many spreads the need must fall below the pods before one goes.
	slack float64
}

type kind uint8

const (
	// expected is the forecast.
	expected kind = iota
	// highestExpected is the highest forecast of some time.
	highestExpected
	// highestLoad is the highest load of any second in some time.
	highestLoad
	// loadMet is the load that requests met on average. Bursts set it, since they have most of the requests, but one extreme second does not.
	loadMet
)

var bases = [...]basis{
	{kind: expected, slack: 0.5},
	{kind: expected, slack: 1},
	{kind: highestExpected, over: 120},
	{kind: highestExpected, over: 900},
	{kind: highestLoad, over: 20},
	{kind: highestLoad, over: 90},
	{kind: highestLoad, over: 300},
	{kind: highestLoad, over: 1200},
	{kind: highestLoad, over: 3600},
	{kind: loadMet, over: 60, slack: 0.25},
	{kind: loadMet, over: 600, slack: 0.25},
}

// cautiousBases are one that remembers bursts, and one that follows a rise at once.
var cautiousBases = [...]int{len(bases) - 1, 0}

// level is the load to be ready for, and the unit of a margin on it.
type level struct{ load, spread float64 }

// levelOf gives a load the spread that random arrivals have, which is its square root. A large load also drifts by some percent.
func levelOf(load float64) level { return level{load, math.Sqrt(load + 0.0025*load*load)} }

// recent is what one basis remembers.
type recent struct {
	// peaks has the highest value of each part of the basis's time, the newest last. filled is the seconds in that one.
	peaks  [5]float64
	filled float64
	// powers are the fading sums of the load, its square and its cube.
	powers [3]float64
}

func (r *recent) add(b basis, load, forecast, seconds float64) {
	switch b.kind {
	case expected:
	case loadMet:
		kept, power := math.Exp(-seconds/b.over), seconds
		for i := range r.powers {
			power *= load
			r.powers[i] = r.powers[i]*kept + power
		}
	default:
		if b.kind == highestExpected {
			load = forecast
		}
		part, last := b.over/(float64(len(r.peaks))-0.5), len(r.peaks)-1
		r.filled += seconds
		ended := int(min(r.filled/part, float64(len(r.peaks))))
		r.filled = math.Mod(r.filled, part)
		clear(r.peaks[copy(r.peaks[:], r.peaks[ended:]):])
		r.peaks[last] = max(r.peaks[last], load)
	}
}

func (r *recent) level(b basis, forecast, run float64) level {
	switch b.kind {
	case expected:
		return levelOf(forecast)
	case loadMet:
		// One more request-second, without load, lets the level fall when the requests are long gone.
		weight := r.powers[0] + 1
		mean := r.powers[1] / weight
		others := max(0, mean+math.Expm1(-2*run)) // A request does not meet its own part of a second's load.
		return level{others, math.Sqrt(max(others, r.powers[2]/weight-mean*mean))}
	case highestExpected:
		return levelOf(max(forecast, slices.Max(r.peaks[:])))
	default:
		return levelOf(slices.Max(r.peaks[:]))
	}
}
