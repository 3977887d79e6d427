package tune

import (
	"context"
	"math/rand/v2"
	"slices"
)

const (
	// generation is how many points are drawn at once. It does not follow the processors, since the result would.
	generation = 6
	parents    = 3
)

// search has three steps: bisect finds where single keys meet the aim, evolve trades keys against each other, and simplify drops what does not pay.
type search struct {
	trials
	budget int
	random *rand.Rand
}

func newSearch(space *space, problem Problem, simulate simulate) *search {
	return &search{
		trials: trials{space: space, simulate: simulate, late: problem.Late, startCost: problem.StartCost, progress: problem.Progress, tried: map[point]*trial{}},
		budget: problem.Runs,
		random: rand.New(rand.NewPCG(1, 1)),
	}
}

func (s *search) run(ctx context.Context) (*trial, error) {
	if err := s.try(ctx, 1, s.current); err != nil {
		return nil, err
	} else if err := s.tried[s.current].err; err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{s.bisect, s.evolve, s.simplify} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return s.ranked[0], nil
}

// line is points from thrifty to generous.
type line []point

// lines raise one key, or two together, with the others as they are or at their thriftiest.
func (s *search) lines() []line {
	along := func(from point, raised ...key) (points line) {
		steps := 0
		for _, k := range raised {
			steps = max(steps, s.top(k))
		}
		for step := range steps + 1 {
			for _, k := range raised {
				from[k] = step * s.top(k) / max(steps, 1)
			}
			points = append(points, from)
		}
		return points
	}
	var lines []line
	// Only the policy in force can come before the last two.
	for rung := s.top(policy); rung >= max(0, s.top(policy)-1); rung-- {
		lean := s.current.with(policy, rung).with(utilization, 0).with(downDelay, 0).with(minScale, 0)
		brisk := lean.with(window, 0)
		lines = append(lines, along(lean, minScale), along(lean, utilization, downDelay), along(lean, utilization), along(brisk, downDelay),
			along(brisk.with(minScale, min(1, s.top(minScale))), utilization, activationScale))
	}
	return lines
}

// bisect looks for the first point of each line that meets the aim.
func (s *search) bisect(ctx context.Context) error {
	limit := s.budget / 2
	for lines := s.lines(); len(lines) > 0 && s.runs < limit; {
		middles := make([]point, len(lines))
		for i, l := range lines {
			middles[i] = l[len(l)/2]
		}
		if err := s.try(ctx, limit, middles...); err != nil {
			return err
		}
		for i, l := range lines {
			middle, best := s.tried[middles[i]], s.ranked[0]
			switch {
			case middle == nil || middle.err != nil || s.meets(middle):
				lines[i] = l[:len(l)/2]
			case s.meets(best) && middle.PodSeconds > best.paid:
				lines[i] = nil // The rest costs still more.
			default:
				lines[i] = l[len(l)/2+1:]
			}
		}
		lines = slices.DeleteFunc(lines, func(l line) bool { return len(l) == 0 })
	}
	return nil
}

// evolve draws points near the best ones, and near cheaper ones that just miss the aim.
func (s *search) evolve(ctx context.Context) error {
	limit := s.budget - s.budget/16
	for s.runs < limit {
		var children []point
		parents := s.parents()
		for draw := 0; len(children) < generation && draw < 100*generation; draw++ {
			child := s.mutate(parents[draw%len(parents)], parents[s.random.IntN(len(parents))])
			if s.tried[child] == nil && !slices.Contains(children, child) {
				children = append(children, child)
			}
		}
		if len(children) == 0 {
			break
		}
		if err := s.try(ctx, limit, children...); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) parents() []*trial {
	var best, near []*trial
	cheapest := s.ranked[0].cost()
	for _, t := range s.ranked {
		isCopy := slices.ContainsFunc(best, func(b *trial) bool { return b.Figures == t.Figures })
		switch {
		case len(best) < parents && !isCopy && s.meets(t) == s.meets(s.ranked[0]):
			best = append(best, t)
		case len(near) < parents-1 && s.meets(s.ranked[0]) && !s.meets(t) && t.cost() < 0.98*cheapest:
			near, cheapest = append(near, t), t.cost()
		}
	}
	return slices.Concat(best[:1], near, best)
}

// mutate moves one key towards the aim's edge, and often another one the other way. Now and then it takes keys from a mate.
func (s *search) mutate(parent, mate *trial) point {
	child := parent.point
	if s.random.IntN(5) == 0 {
		for k := range keys {
			if s.random.IntN(2) == 0 {
				child[k] = mate.point[k]
			}
		}
		return s.tidy(child)
	}
	direction := 1
	if s.meets(parent) {
		direction = -1
	}
	s.move(&child, direction)
	if s.random.IntN(2) == 0 {
		s.move(&child, -direction)
	}
	return s.tidy(child)
}

// odds favour the keys that matter most.
var odds = []key{policy, utilization, utilization, utilization, window, window, downDelay, downDelay, minScale, minScale, minScale, activationScale, activationScale, panicThreshold, retention}

// move takes short steps more often than long ones.
func (s *search) move(p *point, direction int) {
	k := odds[s.random.IntN(len(odds))]
	steps := 1 + int(s.random.ExpFloat64()*float64(s.top(k))/8)
	if k == activationScale {
		p[k] = max(p[k], min(p[minScale], s.top(k)))
	}
	p[k] = min(max(p[k]+direction*steps, 0), s.top(k))
}

// tidy spares the runs that could only repeat another's figures.
func (s *search) tidy(p point) point {
	if s.ladders[minScale][p[minScale]] != "0" {
		p[retention] = s.current[retention]
	}
	return p
}

// simplify puts keys back to what they were, for as long as that helps.
func (s *search) simplify(ctx context.Context) error {
	for best := (*trial)(nil); best != s.ranked[0]; {
		best = s.ranked[0]
		var simpler []point
		for k := range keys {
			simpler = append(simpler, best.point.with(k, s.current[k]))
		}
		if err := s.try(ctx, s.budget, simpler...); err != nil {
			return err
		}
	}
	return nil
}
