package objective

import "github.com/swell/swell/autoscaler/decider"

// replay runs every rule on the demand that came, each with pods of its own.
type replay struct {
	fleets [len(bases)][len(margins)]fleet
	// actual has the real pods. Its late requests show how far the model is off.
	actual fleet
	// recent is the scores since they were last taken.
	recent sheet
	// started says that the rules have had a step, and busy that one has pods which it may give up.
	started, busy bool
}

// follow returns the late requests that the model predicts for the real pods.
func (r *replay) follow(s *step, pod *podModel, in *decider.Input) float64 {
	r.actual.ready, r.actual.next, r.actual.nextIn = float64(in.Ready), float64(in.Replicas), pod.startup/2
	return r.actual.serve(s, pod)
}

// play serves one step, and lets each rule decide at its end.
func (r *replay) play(s *step, m *moment, pod *podModel, within bounds) {
	r.recent.requests += s.rate * s.seconds
	r.recent.seconds += s.seconds
	r.busy = false
	for b := range rules {
		for i := range rules[b] {
			rule, f, sum := &rules[b][i], &r.fleets[b][i], &r.recent.of[b][i]
			var started float64
			if !r.started {
				// How the revision began says nothing of a rule, so each begins with the pods that it wants.
				count := within.keep(rule.pods(rule.need(m, pod, 0, 0), m, pod, 1))
				*f = fleet{asked: count, ready: count, next: count}
			} else if f.asked == 0 && s.load > 0 {
				started = f.ask(1, pod.startup)
			}
			sum.late += f.serve(s, pod)
			sum.cost += f.asked * s.seconds
			if f.ready < f.asked {
				f.pass(s.seconds)
			}
			count := within.keep(rule.pods(rule.need(m, pod, f.ready, f.waiting(s, pod)), m, pod, f.asked))
			if count != f.asked {
				started += f.ask(count, pod.startup)
			}
			sum.cost += tune.StartCost * started
			r.busy = r.busy || count > within.least
		}
	}
	r.started = true
}

// bounds are min-scale and max-scale.
type bounds struct{ least, most float64 }

func (b bounds) keep(count float64) float64 {
	switch {
	case count > b.most:
		return b.most
	case count < b.least:
		return b.least
	}
	return count
}
