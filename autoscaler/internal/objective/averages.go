package objective

import "math"

// spans are the time constants of the averages, in seconds. Each is about four times the one before.
var spans = [...]float64{1.5, 8, 30, 120, 480, 1920}

// These are indexes of spans.
const span30s, span2m, span8m, span32m = 2, 3, 4, 5

// averages follows the demand over each of the spans.
type averages struct {
	load, rate [len(spans)]float64
	// age is the seconds that the averages rest on.
	age float64
	// noise is the usual squared distance from each average of the rate to the next, for each request a second.
	noise [len(spans) - 1]fraction
}

// fraction is a quotient of two sums that fade together.
type fraction struct{ above, below float64 }

func (f *fraction) add(kept, above, below float64) {
	f.above, f.below = f.above*kept+above, f.below*kept+below
}

func (a *averages) add(d demand, seconds float64) {
	a.age += seconds
	for i, span := range &spans {
		share := max(-math.Expm1(-seconds/span), seconds/a.age)
		a.load[i] += share * (d.load - a.load[i])
		a.rate[i] += share * (d.rate - a.rate[i])
	}
	kept := math.Exp(-seconds / (4 * spans[span32m]))
	for i := range a.noise {
		distance := a.rate[i] - a.rate[i+1]
		a.noise[i].add(kept, seconds*distance*distance, seconds*max(a.rate[i], a.rate[i+1]))
	}
}

// rates returns the averages of the arrivals a second. Where a short average is further from a long one
// than this traffic's noise explains, the traffic has changed, and the long one is moved toward it.
func (a *averages) rates() [len(spans)]float64 {
	rates := a.rate
	low, high := 0.0, math.Inf(1)
	// The shortest average has no say, since a few requests that come together are no change.
	for i := 1; i < len(a.noise); i++ {
		noise := a.noise[i]
		// Random arrivals have the least variance. Traffic with more also has more outliers, so the excess counts twice.
		least := 1 / (2 * spans[i])
		excess := max(1, noise.above/(noise.below+1)/least)
		variance := least * excess * excess
		band := tune.ChangeBand * math.Sqrt(variance*max(a.rate[i], a.rate[i+1], 1/spans[i]))
		low, high = max(low, rates[i]-band), min(high, rates[i]+band)
		near := min(max(rates[i+1], low), high)
		// The clearer the change, the less of the band is left between them.
		rates[i+1] = near + (rates[i]-near)*min(1, math.Abs(near-rates[i+1])/band)
	}
	return rates
}

// dispersion says how much the arrivals vary from second to second. It is about 2 for random arrivals, and starts at 1.
func (a *averages) dispersion() float64 {
	// Between the two shortest averages, random arrivals make a squared distance of about 0.2 for each request a second.
	return (a.noise[0].above + 10) / (a.noise[0].below + 100) / 0.1
}
