package objective

import "slices"

// The first inputs of a forecast are the averages of the arrivals a second, times the run time. These follow them.
const (
	loadNow = len(spans) + iota
	load30s
	load2m
	load8m
	// rise is how far the last 30 s are above the last 8 minutes, beyond their noise. A rise tends to go on, unlike a fall.
	rise
	inputCount
)

// pendingForecasts is how many forecasts wait for their outcome at most. They are spread over one start-up time.
const pendingForecasts = 8

// inputs are what a forecast rests on. All are loads.
type inputs [inputCount]float64

// forecast predicts the load one start-up time ahead as a weighted sum of its inputs. The weights are fitted to what came,
// so steady traffic gets a long average, bursty traffic a short one, and traffic with a trend the difference of two.
type forecast struct {
	weights inputs
	// products and outcomes are the sums of the least-squares fit. products holds one triangle of a symmetric matrix, row by row.
	products [inputCount * (inputCount + 1) / 2]float64
	outcomes inputs
	pending  []prediction
	// came is the request-seconds, and over the seconds, since the last prediction.
	came, over float64
}

type prediction struct {
	inputs inputs
	// left is the seconds until its outcome is known.
	left float64
}

func (f *forecast) predict(in *inputs) (load float64) {
	if f.weights == (inputs{}) {
		return in[span30s]
	}
	for i, weight := range &f.weights {
		load += weight * in[i]
	}
	// A fit to other traffic must not give a result far from all that is measured.
	return min(max(load, slices.Min(in[:rise])/2), 1.5*slices.Max(in[:]))
}

// learn takes the load of the last seconds, and the inputs at their end. usual is false if that load is not the forecast's to predict.
func (f *forecast) learn(in *inputs, load, seconds, startup float64, usual bool) {
	f.came, f.over = f.came+load*seconds, f.over+seconds
	if f.over < (startup+1)/(pendingForecasts-1) {
		return
	}
	due := 0
	for i := range f.pending {
		if p := &f.pending[i]; p.left <= f.over {
			if due = i + 1; usual {
				f.add(&p.inputs, f.came/f.over, min(f.over, startup+1))
			}
		} else {
			p.left -= f.over
		}
	}
	f.pending = slices.Delete(f.pending, 0, due)
	if len(f.pending) <= pendingForecasts {
		f.pending = append(f.pending, prediction{*in, startup + 1.5})
	}
	f.came, f.over = 0, 0
}

func (f *forecast) add(in *inputs, outcome, seconds float64) {
	// Errors grow with the load, so that without this weight only the busiest hours would count.
	weight, next := seconds/2/(0.5+in[span2m]+0.01*in[span2m]*in[span2m]), 0
	for i, x := range in {
		f.outcomes[i] += weight * x * outcome
		for _, y := range in[:i+1] {
			f.products[next] += weight * x * y
			next++
		}
	}
}

// fit fades the sums and solves for the weights. With little to go on, they stay near the plain average over 30 s.
func (f *forecast) fit(kept float64) {
	var rows [inputCount]inputs
	var right inputs
	next := 0
	for i := range rows {
		f.outcomes[i] *= kept
		for j := range i + 1 {
			f.products[next] *= kept
			rows[i][j], rows[j][i] = f.products[next], f.products[next]
			next++
		}
		rows[i][i] += tune.PriorWeight + 1e-5*rows[i][i]
		right[i] = f.outcomes[i]
	}
	right[span30s] += tune.PriorWeight
	for i := range rows {
		if rows[i][i] < tune.PriorWeight/2 {
			*f = forecast{} // Only restored sums that no traffic gave can lead here.
			return
		}
		for j := i + 1; j < inputCount; j++ {
			factor := rows[j][i] / rows[i][i]
			for k := i; k < inputCount; k++ {
				rows[j][k] -= factor * rows[i][k]
			}
			right[j] -= factor * right[i]
		}
	}
	for i := inputCount - 1; i >= 0; i-- {
		for j := i + 1; j < inputCount; j++ {
			right[i] -= rows[i][j] * f.weights[j]
		}
		f.weights[i] = right[i] / rows[i][i]
	}
}
