package objective

import (
	"math"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
)

var tune = &tuning.Objective

// Planner plans the pods of one revision.
type Planner struct {
	objective decider.Objective
	seconds   seconds
	// through is the Unix time up to which all sources have reported.
	through int64
	traffic traffic
	app     app
	replay  replay
	scores  scores
	// lately is the account of the last minutes, and unfiled that since the last review.
	account, lately, unfiled account
	achieved                 achieved

	// age is the seconds that the scores rest on, and height the tier of the scores that the replay is collecting.
	age, height float64
	// unreviewed is the seconds since the rule was chosen, and blind says that they teach nothing now.
	unreviewed float64
	blind      bool
	rule       rule
	last       lastPlan
}

// New returns a planner that has learned nothing. Its clock starts with its first report or plan.
func New(objective decider.Objective) *Planner { return &Planner{objective: objective, rule: keepUp} }

// Record takes the offered load, the running requests and the arrivals a second of one source, over some time.
func (p *Planner) Record(span decider.Span, running, rate float64) {
	if p.seconds.first == 0 {
		p.seconds.first = max(span.From.Unix(), span.To.Unix()-openSeconds/2)
	}
	p.seconds.add(span.From, span.To, demand{span.Load, running, rate})
}

// Judge takes what a report says of the requests that have ended.
func (p *Planner) Judge(totals collector.Totals, timings *collector.Timings) {
	p.achieved.add(timings)
	if unavoidable := p.app.add(totals, timings); p.app.timed && !p.blind {
		p.unfiled.late, p.unfiled.unavoidable = p.unfiled.late+timings.Late, p.unfiled.unavoidable+unavoidable
		if p.beginning() {
			p.unfiled.predicted += timings.Late - unavoidable // Late requests of the first rise must not count as an error of the model.
		}
	}
}

// Plan learns from the seconds up to a time for which all sources have reported, and returns the pods to have now.
// There is no plan until some requests have ended, while the running ones are stalled, or for a revision that no route reaches.
func (p *Planner) Plan(in *decider.Input, through time.Time) decider.Plan {
	if in.Spec.Objective != p.objective {
		p.retarget(in.Spec.Objective)
	}
	if p.seconds.first == 0 || through.Unix() < p.through-openSeconds {
		p.seconds, p.through = seconds{first: through.Unix()}, 0 // The clock starts, or has been set back.
	}
	p.advance(in, through.Unix())
	if p.app.pod.run == 0 {
		p.app.update(in, &p.traffic.averages) // A service time that has just become known need not wait for the end of a second.
	}
	if p.app.pod.run == 0 || in.Load.Service == 0 || in.Spec.Unreachable {
		p.last = lastPlan{}
		return decider.Plan{}
	}
	return p.plan(in)
}

// retarget follows a change of the objective. The scores hold for any percentile, but only for one measure and time.
func (p *Planner) retarget(to decider.Objective) {
	if to.Within != p.objective.Within || to.Latency != p.objective.Latency {
		p.scores, p.age, p.achieved, p.replay.recent = nil, 0, achieved{}, sheet{}
	}
	p.objective, p.account, p.lately, p.unfiled, p.app.slow, p.last = to, account{}, account{}, account{}, slowWatch{}, lastPlan{}
	if len(p.scores) > 0 {
		p.choose()
	}
}

func (p *Planner) advance(in *decider.Input, through int64) {
	open, passed := through-p.seconds.first, float64(through-max(p.through, p.seconds.first))
	if passed <= 0 {
		return
	}
	p.through = through
	p.achieved.pass(passed)
	if p.blind = in.Load.Missing != "" && !in.Load.Recovered || in.Spec.Pause != (decider.Pause{}); p.blind {
		p.app.open = measure{}
	}
	// The recent load is out of date when requests have stopped being too slow, or when the model of a pod has changed.
	outdated := p.app.pass(in, passed)
	if p.app.update(in, &p.traffic.averages) {
		// The load and the scores meant something else under the last model of a pod.
		p.traffic, p.scores, p.age, p.account = traffic{averages: p.traffic.averages, idle: p.traffic.idle}, nil, 0, account{}
		outdated = true
	}
	if p.app.pod.run == 0 {
		p.seconds.close(max(0, open-openSeconds/2)) // The last seconds wait until the model can use them.
		return
	}
	if outdated || p.app.crowded && math.Abs(math.Log(p.app.pod.run/p.traffic.run)) > 0.3 {
		p.traffic.restate(p.app.pod.run)
		p.replay, p.unfiled, p.unreviewed = replay{}, account{}, 0
	}
	for ; open > 0; open = through - p.seconds.first {
		length := max(1, p.seconds.quiet(min(open, p.quietStep())))
		p.step(p.seconds.close(length), float64(length), in)
	}
	if p.reviewDue() {
		p.review()
	}
}

// quietStep is the most seconds without requests that are taken as one step. The steps grow, so that a long silence takes few.
func (p *Planner) quietStep() int64 {
	now, length := float64(p.seconds.first), max(1, p.traffic.idle/8)
	switch {
	case p.traffic.patterns.open.start != 0:
		return 1
	case !p.replay.busy && p.traffic.idle > shortestKeep:
		length = burstMemory
	}
	_, changes := p.traffic.patterns.expect(now, p.app.pod.startup)
	return int64(math.Ceil(min(length, changes-now)))
}

// step learns from one second with requests, or from several without.
func (p *Planner) step(d demand, seconds float64, in *decider.Input) {
	// A time in which pods may not help, or cannot be added, or in which load is missing, says nothing of other times.
	telling := !p.app.slow.tooSlow && !p.blind
	pod, afterSilence := &p.app.pod, p.traffic.idle > 0
	d = p.traffic.offered(d, seconds, pod)
	m, period := p.traffic.add(d, seconds, float64(p.seconds.first), pod, telling)
	if period > 0 {
		// The rules were late for bursts that they now see coming. Young scores hold little else.
		kept := p.age / (p.age + 100*min(period, 1800))
		p.scores.fade(kept)
		p.replay.recent.fade(kept)
	}
	if !telling {
		p.replay.started, p.replay.busy = false, false
		return
	}
	p.age, p.unreviewed = p.age+seconds, p.unreviewed+seconds
	s := newStep(d, seconds, afterSilence, p.randomness(), pod)
	predicted := p.replay.follow(&s, pod, in)
	if p.beginning() {
		p.replay.started = false
	}
	s.doubt = tune.BurstDoubt * p.traffic.surprise(&m)
	p.replay.play(&s, &m, pod, bounds{float64(in.Spec.Bound(0)), float64(in.Spec.Bound(math.MaxInt32))})
	p.unfiled.allowed += d.rate * seconds * p.objective.LateShare()
	if !p.app.timed {
		p.unfiled.late += predicted
	}
	if !p.app.timed || !p.beginning() {
		p.unfiled.predicted += predicted
	}
}

// beginning reports whether this is the traffic's first rise, for which no rule could have been ready.
func (p *Planner) beginning() bool { return p.traffic.averages.age < 2*p.app.pod.startup+20 }

// randomness is 1 unless both the arrivals and the run times are more regular than chance, and near 0 if they are like clockwork.
func (p *Planner) randomness() float64 {
	variation := p.app.runs.variation()
	return min(1, p.traffic.averages.dispersion()+variation*variation)
}
