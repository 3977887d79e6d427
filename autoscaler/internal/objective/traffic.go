package objective

import (
	"math"
	"slices"
)

// traffic is all that is known of the load. It depends on no objective.
type traffic struct {
	averages averages
	forecast forecast
	patterns patterns
	recent   [len(bases)]recent
	// arrived is the load if each request had the mean run time, and idle the seconds since the last request.
	arrived, idle float64
	// run is the run time with which the load was last restated.
	run float64
}

// offered takes out of the load what too few pods have added to it, which the arrivals show.
// Pods that slow down add to all requests. A queue adds to the measured load only when the estimator cannot tell what it stands for.
func (t *traffic) offered(d demand, seconds float64, pod *podModel) demand {
	left := math.Exp(-seconds / pod.run)
	if t.arrived = t.arrived*left + d.rate*pod.run*(1-left); t.arrived < leastLoad && d.rate == 0 {
		t.arrived = 0
	}
	d.load = t.limit(d.load, d.running, pod)
	return d
}

func (t *traffic) limit(load, running float64, pod *podModel) float64 {
	if pod.slowdown > 0 {
		return t.arrived
	}
	return min(load, max(running, 1.5*t.arrived+1))
}

// leastLoad is more than what is left of a request that has ended.
const leastLoad = 0.002

// add takes the seconds that end at now. It returns what the rules see then, and the period of a pattern that has just been found, or 0.
// usual says that the load is fit to learn from.
func (t *traffic) add(d demand, seconds, now float64, pod *podModel, usual bool) (m moment, period float64) {
	woke := d.load > 0 && t.idle >= shortestKeep
	if t.idle += seconds; d.load > leastLoad || d.rate > 0 {
		t.idle = 0
	}
	t.averages.add(d, seconds)
	period = t.patterns.watch(&t.averages, d, woke, now)
	in := t.inputs(d.load, pod)
	expected := t.forecast.predict(&in)
	for b := range bases {
		t.recent[b].add(bases[b], d.load, expected, seconds)
	}
	m = t.moment(&in, expected, now, pod)
	t.forecast.learn(&in, d.load, seconds, pod.startup, usual && m.burst.load == 0)
	return m, period
}

func (t *traffic) inputs(load float64, pod *podModel) (in inputs) {
	// While requests pile up, their run time is overestimated. The requests that are present put a limit on that.
	most := 2*max(load, slices.Max(t.averages.load[:])) + 2
	var loads [len(spans)]float64
	for i, rate := range t.averages.rates() {
		in[i] = min(rate*pod.run, most)
		loads[i] = min(max(0, t.averages.load[i]+(rate-t.averages.rate[i])*pod.run), most)
	}
	in[loadNow], in[load30s], in[load2m], in[load8m] = load, loads[span30s], loads[span2m], loads[span8m]
	in[rise] = max(0, in[span30s]-in[span8m]-0.7*math.Sqrt(in[span8m]))
	return in
}

func (t *traffic) moment(in *inputs, expected, now float64, pod *podModel) moment {
	m := moment{expected: expected, latest: in[0], idle: t.idle}
	for b := range bases {
		m.levels[b] = t.recent[b].level(bases[b], expected, pod.run)
	}
	m.usualQueue = tune.QueueSpreads * m.levels[0].spread * max(1, t.averages.dispersion()/2)
	var due float64
	due, m.changes = t.patterns.expect(now, pod.startup)
	m.burst = levelOf(due)
	if pod.slowdown > 0 {
		// What such a pod can carry is not known exactly, and margins must be able to make up for that.
		for b := range m.levels {
			m.levels[b].spread = math.Hypot(m.levels[b].spread, m.levels[b].load/4)
		}
	}
	return m
}

// surprise is the part of the present load that neither its usual noise nor a pattern explains.
func (t *traffic) surprise(m *moment) float64 {
	usual := levelOf(max(t.averages.load[span32m], m.burst.load))
	return max(0, t.averages.load[0]-usual.load-2*usual.spread)
}

// restate forgets the recent load, and works it out from the arrivals with a new run time.
func (t *traffic) restate(run float64) {
	t.run, t.recent, t.forecast.pending = run, [len(bases)]recent{}, nil
	for i, rate := range t.averages.rate {
		t.averages.load[i] = rate * run
	}
	t.arrived = t.averages.load[0]
}
