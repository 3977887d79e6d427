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
	// lately is the share of slow requests since excess was last 0.
	lately fraction
	// concluded says that nothing more can be found out about why they are slow.
	concluded bool
	unmet     decider.Unmet

	// While pods is not 0, a probe tests that many against before, which had about half as many.
	pods   int32
	before measure
	// since is the seconds since the last probe began, and tried the arrivals a second at which one last failed.
	since, tried float64
	// failed says that the last probe got its pods, and that they did not help.
	failed bool
}

// suspect reports whether requests are too slow, or are well on the way to it.
func (w *slowWatch) suspect() bool { return w.tooSlow || w.excess > 0.25 }

// watch takes the seconds since it was last called. It reports whether requests have stopped being too slow.
func (w *slowWatch) watch(in *decider.Input, seconds float64) (recovered bool) {
	share := in.Spec.Objective.LateShare()
	// A busy revision has that many slow requests by chance, so it needs a minute's allowance.
	beyondDoubt := max(tune.SlowRequests, 60*share*in.Load.ArrivalRate)
	// Once requests are too slow, the excess falls as soon as the share of slow requests is under half of what it has been.
	w.lately.add(1, w.slow, w.judged)
	usual, fastest := 1.1*share, seconds/tune.Measure.Seconds()
	if w.tooSlow {
		usual = max(usual, w.lately.above/(w.lately.below+1)/2)
	}
	if w.excess = min(max(w.excess+min(max((w.slow-usual*w.judged)/beyondDoubt, -fastest), fastest), 0), 1); w.excess == 0 {
		w.lately = fraction{}
	}
	w.judged, w.slow, w.since = 0, 0, w.since+seconds
	if w.since > tune.ProbeAgain.Seconds() {
		w.tried = 0
	}
	if w.pods > 0 && (w.pods > in.Ready && w.since > 3*in.Startup.Seconds()+60 || in.Load.ArrivalRate == 0) {
		// A limit has kept the pods away, or no traffic is left to test them with.
		w.pods, w.concluded, w.tried = 0, true, w.before.arrivals/w.before.seconds
	}
	if w.excess == 0 && w.tooSlow && w.pods == 0 {
		w.tooSlow, w.concluded, w.unmet = false, false, 0
		return true
	}
	w.tooSlow = w.tooSlow || w.excess == 1
	return false
}

// judge takes a measure, and reports whether it shows that fuller pods are slower. known says that this is known already.
func (w *slowWatch) judge(in *decider.Input, m *measure, known bool) (crowded bool) {
	rate, twice := m.arrivals/m.seconds, in.Spec.Bound(int32(min(2*float64(max(in.Ready, 1)), math.MaxInt32)))
	switch {
	case w.pods > 0:
		// Where requests pile up on the pods without limit, new pods show first in the requests that end.
		overloaded := in.Spec.Unlimited && !w.before.balanced()
		if w.pods = 0; m.run() < (1-tune.ProbeGain)*w.before.run() || overloaded && m.count/m.seconds > 1.25*w.before.count/w.before.seconds {
			return true
		}
		w.unmet, w.tried, w.failed = decider.SlowAnyway, rate, true
	case w.excess < 1:
		return false
	case known || in.Spec.Capacity <= 1 || m.each() <= aloneRequests:
		w.unmet = decider.SlowAlone
	case rate <= 2*w.tried && w.failed:
		w.unmet = decider.SlowAnyway
	case rate > 2*w.tried && float64(twice) >= 1.5*float64(in.Ready):
		w.pods, w.before, w.since, w.failed = twice, *m, 0, false
		return false
	}
	w.concluded = true
	return false
}
