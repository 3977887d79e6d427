package decider

import (
	"math"
	"slices"
	"time"
)

// Knative's constants: a second loses at least minDecay of its weight each second,
// and enough that the window holds all but tailWeight of the whole.
const (
	minDecay   = 0.2
	tailWeight = 1 - 0.9999
)

// mean averages stretches of even load, given newest first. The zero value gives every second the same weight.
type mean struct {
	total, summed float64
	// With a decay, each second has less weight than the one after it. weight is that of the next whole second.
	decay, weight float64
	// normal divides by the weights used. Knative does not, so its young window reads low.
	normal bool
}

func weightedMean(window, skipped time.Duration, normal bool) mean {
	decay := max(minDecay, 1-math.Pow(tailWeight, 1/window.Seconds()))
	return mean{decay: decay, weight: decay * math.Pow(1-decay, skipped.Seconds()), normal: normal}
}

func (m *mean) add(load, seconds float64) {
	share := seconds
	if m.decay > 0 {
		kept := 1 - m.decay
		share = m.weight
		if seconds != 1 {
			kept = math.Pow(kept, seconds)
			share *= (1 - kept) / m.decay
		}
		m.weight *= kept
	}
	m.total += load * share
	m.summed += share
}

// addSeconds takes a load for each of some whole seconds, oldest first.
func (m *mean) addSeconds(loads []float64) {
	total, summed, weight, kept := m.total, m.summed, m.weight, 1-m.decay
	if m.decay == 0 {
		weight = 1
	}
	for _, load := range slices.Backward(loads) {
		total, summed, weight = total+load*weight, summed+weight, weight*kept
	}
	m.total, m.summed, m.weight = total, summed, weight
}

func (m *mean) value() float64 {
	switch {
	case m.decay == 0:
		return tidy(m.total / m.summed)
	case m.normal && m.total > 0:
		// Old load weighs next to nothing, but keeps the last pod until it leaves the window.
		return max(tidy(m.total/m.summed), 1/precision)
	}
	return m.total
}

// precision is six decimals, as in Knative.
const precision = 1e6

// tidy drops the noise of summing, which would turn a load of exactly five pods into six.
func tidy(load float64) float64 { return math.Round(load*precision) / precision }
