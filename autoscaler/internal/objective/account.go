package objective

import (
	"math"

	"github.com/swell/swell/collector"
)

// account compares the real late requests with those that the objective allows, and with those that the model predicted for the real pods.
// All are numbers of requests, and fade with the scores.
type account struct {
	allowed, late float64
	// unavoidable are the late requests that would have been late on an idle pod. The model predicts only the others.
	unavoidable, predicted float64
}

func (a *account) add(kept float64, more account) {
	*a = account{a.allowed*kept + more.allowed, a.late*kept + more.late, a.unavoidable*kept + more.unavoidable, a.predicted*kept + more.predicted}
}

// avoidable is the part of an allowance that the unavoidable requests leave. The allowance is a multiple of the objective's.
func (a *account) avoidable(multiple float64) float64 {
	return max(0.1, 1-a.unavoidable/(multiple*a.allowed+1))
}

// compared returns the late requests that pods could have saved, and what to compare them with. Where the model predicts
// almost none, one mishap would make it seem wrong by any factor. So it is taken to predict a tenth of the allowance at least.
func (a *account) compared() (late, predicted float64) {
	return max(0, a.late-a.unavoidable), max(a.predicted, a.allowed/10) + 1e-9
}

// correction is the real late requests for each that the model predicts. It is 1 as far as chance explains their difference.
func (a *account) correction() float64 {
	late, predicted := a.compared()
	doubt := math.Sqrt(late)
	// A model that is too gloomy about ample pods may be right about fewer, so it is never discounted by much.
	return max(tune.LeastCorrection, min(max(predicted, late-doubt), late+doubt+1)/predicted)
}

// leastCorrection is the correction that the late requests leave no doubt about.
func (a *account) leastCorrection() float64 {
	late, predicted := a.compared()
	return (late - 4*math.Sqrt(late)) / predicted
}

// strictness is the part of the allowance to aim for from now on. It makes up for what has been spent or saved.
func (a *account) strictness() float64 {
	// Counting one late request more keeps the aim low until there have been enough requests to judge by.
	late, _ := a.compared()
	spent := (late + 1) / (a.allowed*a.avoidable(1) + 1e-9)
	return min(max(tune.Aim+tune.Repay*(tune.Aim-spent), tune.Strictest), tune.Loosest)
}

// achieved counts the requests of the last 12 to 24 hours exactly, for users to see.
type achieved struct {
	// The newer half is the second.
	judged, late, seconds [2]float64
}

func (a *achieved) add(timings *collector.Timings) {
	a.judged[1], a.late[1] = a.judged[1]+timings.Judged, a.late[1]+timings.Late
}

func (a *achieved) pass(seconds float64) {
	if a.seconds[1] += seconds; a.seconds[1] >= day/2 {
		*a = achieved{[2]float64{a.judged[1]}, [2]float64{a.late[1]}, [2]float64{a.seconds[1]}}
	}
}
