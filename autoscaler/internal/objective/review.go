package objective

import "math"

// reviewDue reports whether it is time to choose the rule again. Young scores change faster.
func (p *Planner) reviewDue() bool {
	due := min(tune.Review.Seconds(), p.age/20)
	if p.app.slow.suspect() {
		due = 4 * tune.Review.Seconds() // If the app is turning slow, these scores are dropped.
	}
	return p.unreviewed >= due && p.replay.recent.requests > 0 && !p.app.slow.tooSlow
}

// review files the latest scores, and chooses the rule again.
func (p *Planner) review() {
	memory := tune.Memory.Seconds()
	kept := math.Exp(-p.unreviewed / memory)
	p.traffic.forecast.fit(kept)
	p.account.add(kept, p.unfiled)
	p.lately.add(math.Exp(-p.unreviewed/tune.Lately.Seconds()), p.unfiled)
	height := heightOf(p.traffic.averages.load[span32m])
	if len(p.scores) == 0 {
		p.height = height
	}
	p.scores.add(math.Exp(-p.unreviewed/min(memory, 60+tune.MemoryAges*p.age)), &p.replay.recent, p.height)
	p.replay.recent, p.unfiled, p.height, p.unreviewed = sheet{}, account{}, height, 0
	p.choose()
}

func (p *Planner) choose() {
	p.rule = p.scores.rule(p.cheapest(p.objective.LateShare(), p.account.strictness()), p.height)
}

// cheapest returns the cheapest choice for an allowed share of late requests, of which it aims for a part.
func (p *Planner) cheapest(share, part float64) choice {
	requests, _ := p.scores.totals()
	allowed := requests * share * p.account.avoidable(share/p.objective.LateShare()) / max(p.account.correction(), p.lately.leastCorrection())
	return p.scores.cheapest(part*allowed, allowed, p.rule.basis)
}
