package objective

import (
	"math"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/internal/times"
)

// keepUp is the rule while pods cannot meet the objective. Its margin keeps queues short.
var keepUp = rule{margin: 1, keep: shortestKeep}

// lastPlan is a plan, and the time of the last request that it knew of.
type lastPlan struct {
	decider.Plan
	request time.Time
	// rule gave the plan, and asked is its own count.
	rule  rule
	asked float64
}

// stands reports whether the plan must stay as it is. A dormant revision relies on that until the plan's end.
func (l *lastPlan) stands(in *decider.Input) bool {
	return l.Cause != 0 && in.Load.LastRequest.Equal(l.request) && in.Now.Sub(l.request) > tuning.Values.Feed.Silence &&
		(l.Until.IsZero() || in.Now.Before(l.Until))
}

// inForce returns the rule to follow. Young scores have seen too little to go by alone, so at first a cautious rule
// takes over wherever it asks for more. That rule has a larger margin for a stricter objective, and the margin fades.
func (p *Planner) inForce(m *moment) rule {
	young := 1 - p.age/tune.Young.Seconds()
	switch {
	case p.app.slow.tooSlow:
		return keepUp
	case young <= 0:
		return p.rule
	}
	r, cautious := p.rule, ruleAt(cautiousBasis, young*min(-tune.CautiousSteps*math.Log10(p.objective.LateShare()), 10))
	keep := max(r.keep, cautious.keep)
	if cautious.usual(m) > r.usual(m) {
		r = cautious
	}
	r.keep = keep
	return r
}

// plan applies the rule in force to the real pods and the real queue, with the load of this instant.
func (p *Planner) plan(in *decider.Input) decider.Plan {
	if p.last.stands(in) {
		return p.last.Plan
	}
	load, pod, ready := &in.Load, &p.app.pod, float64(in.Ready)
	now, offered, waiting := float64(in.Now.UnixMilli())/1000, p.traffic.limit(load.Offered, load.Running, pod), load.Backlog
	if load.Offered > offered+load.Waiting/2 {
		waiting = load.Waiting // Clients that wait for their answers make a queue that is not counted as a backlog.
	}
	if !p.app.slow.tooSlow {
		waiting += max(0, load.Running-ready*pod.full())
	}
	inputs := p.traffic.inputs(offered, pod)
	m := p.traffic.moment(&inputs, p.traffic.forecast.predict(&inputs), now, pod)
	if m.idle = in.Now.Sub(load.LastRequest).Seconds(); load.Running+load.Waiting > 0 || m.idle < 1 {
		m.idle = 0
	}
	if p.last.Cause == 0 {
		p.last.asked = float64(in.Replicas)
	}
	r := p.inForce(&m)
	need := r.need(&m, pod, ready, waiting)
	need.queued = need.queued || load.Waiting > ready*pod.patience || p.app.slow.tooSlow && p.app.slow.unmet == 0 && m.idle == 0
	// The rule was scored with pods of its own. Where it could keep either of two counts, the real one follows that.
	from := p.last.asked
	if r.basis == p.rule.basis && p.replay.started && !p.app.slow.tooSlow && m.idle == 0 && !need.queued {
		from = max(from, p.replay.fleets[r.basis][int(math.Round(r.step))].asked)
	}
	need.burst = max(need.burst, p.rule.need(&m, pod, ready, waiting).burst)
	asked := r.pods(need, &m, pod, from)

	plan := r.explain(need, &m, asked, waiting)
	if probe := p.app.slow.pods; probe > plan.Pods {
		plan = decider.Plan{Pods: probe, Cause: decider.ForSlowRequests}
	}
	if plan.Pods > 0 {
		plan.Unmet, m.changes = p.app.slow.unmet, min(m.changes, now+max(1, m.idle/8))
		if left := r.keep - m.idle; left > 0 {
			m.changes = min(m.changes, now+left)
		}
	}
	if !math.IsInf(m.changes, 1) {
		plan.Until = in.Now.Add(times.Seconds(m.changes-now) + time.Millisecond)
	}
	p.last = lastPlan{plan, load.LastRequest, r, asked}
	return plan
}

// explain names the largest need.
func (r *rule) explain(n need, m *moment, pods, waiting float64) decider.Plan {
	plan := decider.Plan{Pods: int32(min(pods, math.MaxInt32))}
	usual := m.levels[r.basis].load
	switch {
	case m.burst.load > 0 && (m.idle > 0 || n.burst >= max(n.usual, n.queue)):
		plan.Cause, plan.Load, plan.Margin = decider.ForPattern, float32(m.burst.load), float32(n.burst-m.burst.load)
	case pods <= 1 && m.idle > 0:
		plan.Cause = decider.ForNextRequest
	case n.queue > max(n.usual, 0):
		plan.Cause, plan.Load = decider.ForQueue, float32(math.Ceil(waiting))
	case bases[r.basis].kind == expected:
		plan.Cause, plan.Load, plan.Margin = decider.ForForecast, float32(usual), float32(n.usual-usual)
	default:
		plan.Cause, plan.Load, plan.Margin = decider.ForPeak, float32(usual), float32(n.usual-usual)
	}
	return plan
}
