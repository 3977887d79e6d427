package decider

import (
	"math"
	"time"
)

// mean averages stretches of even load, given newest first.
type mean interface {
	add(load, seconds float64)
	value() float64
}

type linearMean struct {
	total, seconds float64
}

func (m *linearMean) add(load, seconds float64) {
	m.total += load * seconds
	m.seconds += seconds
}

func (m *linearMean) value() float64 { return tidy(m.total / m.seconds) }

// Knative's constants: a second loses at least minDecay of its weight each second,
// and enough that the window holds all but tailWeight of the whole.
const (
	minDecay   = 0.2
	tailWeight = 1 - 0.9999
)

// weightedMean gives each second less weight than the one after it.
type weightedMean struct {
	decay float64
	// weight is that of the next whole second.
	weight        float64
	total, summed float64
	// normal divides by the weights used. Knative does not, so its young window reads low.
	normal bool
}

func newWeightedMean(window, skipped time.Duration, normal bool) *weightedMean {
	decay := max(minDecay, 1-math.Pow(tailWeight, 1/window.Seconds()))
	return &weightedMean{decay: decay, weight: decay * math.Pow(1-decay, skipped.Seconds()), normal: normal}
}

func (m *weightedMean) add(load, seconds float64) {
	share, kept := m.weight, 1-m.decay
	if seconds != 1 {
		kept = math.Pow(kept, seconds)
		share *= (1 - kept) / m.decay
	}
	m.total += load * share
	m.summed += share
	m.weight *= kept
}

func (m *weightedMean) value() float64 {
	if m.normal && m.total > 0 {
		// Old load weighs next to nothing, but keeps the last pod until it leaves the window.
		return max(tidy(m.total/m.summed), 1/precision)
	}
	return m.total
}

// precision is six decimals, as in Knative.
const precision = 1e6

// tidy drops the noise of summing, which would turn a load of exactly five pods into six.
func tidy(load float64) float64 { return math.Round(load*precision) / precision }
