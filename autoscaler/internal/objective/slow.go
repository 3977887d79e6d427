package objective

import (
	"math"

	"github.com/swell/swell/autoscaler/decider"
)

// With at most this many requests on a pod on average, few of them share it.
const aloneRequests = 0.5

// slowWatch notices when too many requests miss a latency objective by their time on the pod alone, and finds out whether more pods help.
type slowWatch struct {
	// judged and slow are the requests since the last watch. slow leaves out those that a known slowdown explains.
	judged, slow float64
	// excess is the slow requests beyond what the objective allows, as a share of the number that leaves no doubt.
	// tooSlow is set when it reaches 1, and cleared when it is back at 0.
	excess  float64
	tooSlow bool
	unmet   decider.Unmet

	// While pods is not 0, a probe tests that many against before, which had half as many.
	pods   int32
	before measure
	// since is the seconds since the last probe began, and tried the arrivals a second at which one last failed.
	since, tried float64
}

// watch takes the seconds since it was last called. It reports whether requests have stopped being too slow.
func (w *slowWatch) watch(in *decider.Input, seconds float64) (recovered bool) {
	share := in.Spec.Objective.LateShare()
	// A busy revision has that many slow requests by chance, so it needs a minute's allowance.
	beyondDoubt := max(tune.SlowRequests, 60*share*in.Load.ArrivalRate)
	w.excess = min(max(w.excess+min((w.slow-1.1*share*w.judged)/beyondDoubt, seconds/tune.Measure.Seconds()), 0), 1)
	w.judged, w.slow, w.since = 0, 0, w.since+seconds
	if w.since > tune.ProbeAgain.Seconds() {
		w.tried = 0
	}
	if w.pods > in.Ready && w.since > 3*in.Startup.Seconds()+60 || in.Load.ArrivalRate == 0 {
		w.pods = 0 // A limit has kept the pods away, or no traffic is left to test them with.
	}
	if w.excess == 0 && w.tooSlow && w.pods == 0 {
		w.tooSlow, w.unmet = false, 0
		return true
	}
	w.tooSlow = w.tooSlow || w.excess == 1
	return false
}

// judge takes a measure, and reports whether it shows that fuller pods are slower. known says that this is known already.
func (w *slowWatch) judge(in *decider.Input, m *measure, known bool) (crowded bool) {
	rate := m.arrivals / m.seconds
	switch {
	case w.pods > 0:
		if w.pods = 0; m.run() < (1-tune.ProbeGain)*w.before.run() || !w.before.balanced() && m.count/m.seconds > 1.25*w.before.count/w.before.seconds {
			return true
		}
		w.unmet, w.tried = decider.SlowAnyway, rate
	case w.excess < 1:
	case known || in.Spec.Capacity <= 1 || m.each() <= aloneRequests:
		w.unmet = decider.SlowAlone
	case rate <= 2*w.tried:
		w.unmet = decider.SlowAnyway
	default:
		w.pods, w.before, w.since = int32(min(2*float64(max(in.Ready, 1)), math.MaxInt32)), *m, 0
	}
	return false
}
