package objective

import "math"

// margins are the steps from the most frugal rule of a basis to the most careful one, in spreads.
var margins = [...]float64{-1, -0.5, 0, 0.4, 0.8, 1.2, 1.6, 2.1, 2.7, 3.5, 4.6, 6.2, 9}

// The last pod stays for shortestKeep seconds after a request at the first step, and for longestKeep at the last.
const shortestKeep, longestKeep = 60, 25 * 3600

// A rule turns a basis into pods.
type rule struct {
	basis        int
	step, margin float64
	// keep is the seconds for which pods stay after the last request.
	keep float64
}

// ruleAt returns the rule at a step, which may lie between two.
func ruleAt(basis int, step float64) rule {
	const last = len(margins) - 1
	below := min(int(step), last-1)
	return rule{
		basis:  basis,
		step:   step,
		margin: margins[below] + (step-float64(below))*(margins[below+1]-margins[below]),
		keep:   max(bases[basis].over, shortestKeep*math.Pow(longestKeep/shortestKeep, step/float64(last))),
	}
}

// rules are the ones that are scored.
var rules = func() (all [len(bases)][len(margins)]rule) {
	for b := range all {
		for step := range all[b] {
			all[b][step] = ruleAt(b, float64(step))
		}
	}
	return all
}()

// moment is what all rules see at one time.
type moment struct {
	levels [len(bases)]level
	// burst is the load that a pattern expects within a start-up time.
	burst level
	// changes is the Unix time at which burst next changes, and may be infinite.
	changes float64
	// expected is the forecast, latest the load of the last arrivals, and idle the seconds since the last request.
	expected, latest, idle float64
	// usualQueue is the longest queue that chance explains.
	usualQueue float64
}

// need is the load that a rule wants to have room for, by each of its causes.
type need struct {
	usual, burst, queue float64
	// queued says that requests wait.
	queued bool
}

func (r *rule) need(m *moment, pod *podModel, ready, waiting float64) (n need) {
	l := m.levels[r.basis]
	n.usual, n.burst = l.load+r.margin*l.spread, m.burst.load+r.margin*m.burst.spread
	waiting -= ready * pod.patience
	n.queued = waiting > 0.5
	// A queue that the forecast does not explain shows that the forecast is too low.
	arriving := m.expected
	if waiting > m.usualQueue {
		arriving = max(arriving, m.latest)
	}
	// New pods help only with the part of a queue that is still there when they are ready.
	if left := waiting - max(0, ready*pod.carries-arriving)*pod.startup/pod.run; left > 0 {
		n.queue = arriving + left*min(1, pod.run/pod.drain)
	}
	return n
}

// pods returns the count that follows the one asked for so far.
func (r *rule) pods(n need, m *moment, pod *podModel, asked float64) float64 {
	if m.burst.load == 0 && m.idle > 0 && (m.idle >= r.keep || asked == 0) {
		return 0
	}
	load := max(n.usual, n.burst, n.queue)
	if load <= asked*pod.carries {
		if n.queued {
			return asked // The pods that were started for a queue would go before they are ready.
		}
		load += bases[r.basis].slack * m.levels[r.basis].spread
		return max(1, min(asked, math.Ceil(load/pod.carries)))
	}
	return math.Ceil(load / pod.carries)
}
