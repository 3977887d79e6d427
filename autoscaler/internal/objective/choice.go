package objective

import "math"

// choice is a basis with a step for each tier, and the score that they would have had together.
type choice struct {
	basis int
	steps [keptTiers]float64
	score
	// missed says that it would have had more late requests than are allowed.
	missed bool
}

// cheapest returns the cheapest choice that would have had at most the aim's late requests, or else the nearest that is worth
// its cost. allowed is what the objective itself allows. It stays with the basis in force unless another is clearly cheaper.
func (s scores) cheapest(aim, allowed float64, inForce int) (best choice) {
	// Some requests are late under every affordable rule. A limit on the price keeps them from buying ever more pods.
	// One pod for all the time is always worth its cost.
	_, seconds := s.totals()
	limit, current := 0.0, s.ladder(inForce)
	for range 3 {
		limit = tune.Worth * max(seconds, current.priced(limit).cost) / (allowed + 1e-9)
	}
	lowest := math.Inf(1)
	for b := range bases {
		l := s.ladder(b)
		c := l.cheapest(aim, limit)
		cost := c.cost
		if b == inForce {
			cost *= 1 - tune.SwitchGain
		}
		if bases[b].kind == expected {
			cost *= 1 - tune.ForecastLead
		}
		if cost += limit * max(0, c.late-aim); cost < lowest {
			best, lowest = c, cost
		}
	}
	best.missed = best.late > allowed
	return best
}

// ladder is the scores of one basis.
type ladder struct {
	tiers scores
	basis int
	// borrowed is what each tier adds to its own scores, so that one which has seen little goes by the others.
	borrowed [len(margins)]score
}

func (s scores) ladder(basis int) ladder {
	_, seconds := s.totals()
	l, share := ladder{tiers: s, basis: basis}, tune.Borrowed.Seconds()/seconds
	for _, t := range s {
		for step, sum := range &t.of[basis] {
			l.borrowed[step].cost += share * sum.cost
			l.borrowed[step].late += share * sum.late
		}
	}
	return l
}

// cheapest finds the price of a late request, in pod-seconds and up to a limit, at which the tiers together just reach the aim.
// With one price for all, late requests are avoided where that costs the least.
func (l *ladder) cheapest(aim, limit float64) choice {
	low, high := limit/1e4, limit
	frugal, careful := l.priced(low), l.priced(high)
	switch {
	case frugal.late <= aim:
		return frugal
	case careful.late > aim:
		return careful
	}
	for range 8 {
		price := math.Sqrt(low * high)
		if c := l.priced(price); c.late > aim {
			low, frugal = price, c
		} else {
			high, careful = price, c
		}
	}
	for range 6 {
		if c := l.between(frugal, careful); c.late > aim {
			frugal = c
		} else {
			careful = c
		}
	}
	return careful
}

// priced gives each tier the step at which its cost and the price of its late requests are the least.
func (l *ladder) priced(price float64) choice {
	c := choice{basis: l.basis}
	for i, t := range l.tiers {
		var best score
		lowest := math.Inf(1)
		for step, sum := range &t.of[l.basis] {
			if total := sum.cost + l.borrowed[step].cost + price*(sum.late+l.borrowed[step].late); total < lowest {
				c.steps[i], best, lowest = float64(step), sum, total
			}
		}
		c.cost, c.late = c.cost+best.cost, c.late+best.late
	}
	return c
}

func (l *ladder) between(a, b choice) choice {
	c := choice{basis: l.basis}
	for i, t := range l.tiers {
		c.steps[i] = (a.steps[i] + b.steps[i]) / 2
		sum := t.at(l.basis, c.steps[i])
		c.cost, c.late = c.cost+sum.cost, c.late+sum.late
	}
	return c
}

// rule returns the choice's rule for a height. A tier counts by its nearness, and by how much it has seen.
func (s scores) rule(c choice, height float64) rule {
	var step fraction
	for i, t := range s {
		weight := (t.share(height) + 0.001) * math.Sqrt(t.seconds)
		step.add(1, weight*c.steps[i], weight)
	}
	return ruleAt(c.basis, step.above/step.below)
}
