package objective

import "math"

// podModel says what pods do with a load, and when a request is late. Times are in seconds.
type podModel struct {
	// run is the mean run time on an idle pod. Each other request on the pod adds slowdown times as much.
	run, slowdown float64
	// New pods should serve a queue within drain of being ready.
	startup, drain float64
	// slots is the most requests on one pod, and completes the load that a pod with that many gets done.
	slots, completes float64
	// carries is the load that rules plan with for one pod, and free the requests that a pod takes without delaying any.
	carries, free float64
	// patience is the waiting requests for each pod that call for no more pods.
	patience float64
	// classes split the requests by how much delay they can take, the least first.
	classes []class
}

// class is a share of the requests. One of them is late if it waits for longer than wait, or meets more than room requests for each pod.
type class struct {
	share, wait, room float64
	// unsteady is the variance of the completions within that wait, for each completion.
	unsteady float64
}

// goal is what makes a request late.
type goal struct {
	within float64
	// latency says that the run time counts too.
	latency bool
	// variation is the standard deviation of the run time over its mean.
	variation float64
	// shared says that the time by which other requests on the pod slow one down counts as its wait.
	shared bool
	// allowed is the share of requests that may be late.
	allowed float64
}

// aimAt works out the rest of the model from run, slowdown and slots.
func (p *podModel) aimAt(g goal) {
	p.completes, p.free, p.classes = p.served(p.slots), p.slots, p.classes[:0]
	if p.slowdown > 0 && (g.latency || g.shared) {
		p.free = 1
	}
	switch {
	case !g.latency && g.shared:
		p.addClass(1, p.run, g.within+p.run)
	case !g.latency:
		p.classes = append(p.classes, class{share: 1, wait: g.within, room: p.slots + g.within*p.completes/p.run})
	default:
		// The slowest requests that can still be in time turn late first, so they get the finest classes.
		inTime, from := 1-p.slowShare(g), 0.0
		for _, to := range [...]float64{min(g.allowed, 0.1), min(5*g.allowed, 0.3), 0.5, 1} {
			p.addClass(to-from, min(g.within, p.runQuantile(g, inTime*(1-(from+to)/2))), g.within)
			from = to
		}
	}
	for i := range p.classes {
		// Completions are random over a short time. Over a long one they vary only as the run times do.
		c, long := &p.classes[i], min(g.variation*g.variation, 1)
		c.unsteady = long + (1-long)/(1+2*c.wait/p.run)
	}
	p.carries = p.served(min(p.slots, max(1, p.classes[0].room)))
	p.patience = tune.Patience * max(0, p.classes[0].room-p.slots)
}

// addClass adds the requests that run for the given time on an idle pod, and must end within another.
func (p *podModel) addClass(share, run, within float64) {
	c := class{share: share, wait: within - run}
	if left := within - run*p.stretch(p.slots); left >= 0 || p.slowdown == 0 {
		c.room = p.slots + left*p.completes/p.run
	} else {
		c.room = 1 + (within/run-1)/p.slowdown
	}
	p.classes = append(p.classes, c)
}

// stretch is how many times longer than alone each of a pod's requests takes.
func (p *podModel) stretch(requests float64) float64 { return 1 + p.slowdown*max(0, requests-1) }

// served is the load that a pod with that many requests gets done.
func (p *podModel) served(requests float64) float64 { return requests / p.stretch(requests) }

// logRun returns the mean and the standard deviation of the logarithm of the run time, which is taken to be log-normal.
func (p *podModel) logRun(g goal) (mean, deviation float64) {
	variance := math.Log1p(g.variation*g.variation) + 1e-6
	return math.Log(p.run) - variance/2, math.Sqrt(variance)
}

// slowShare is the share of requests that miss a latency goal even on an idle pod.
func (p *podModel) slowShare(g goal) float64 {
	mean, deviation := p.logRun(g)
	return math.Erfc((math.Log(g.within)-mean)/deviation/math.Sqrt2) / 2
}

func (p *podModel) runQuantile(g goal, share float64) float64 {
	mean, deviation := p.logRun(g)
	return math.Exp(mean + deviation*math.Sqrt2*math.Erfinv(2*max(share, 1e-9)-1))
}

// full is the requests on a pod beyond which they count as a queue.
func (p *podModel) full() float64 { return min(p.slots, max(1, p.classes[len(p.classes)-1].room)) }
