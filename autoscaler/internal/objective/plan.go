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
		(l.Until.IsZero() && l.Pods == 0 || in.Now.Before(l.Until))
}

// plan applies the rule in force to the real pods and the real queue, with the load of this instant.
func (p *Planner) plan(in *decider.Input) decider.Plan {
	if p.last.stands(in) {
		return p.last.Plan
	}
	if p.last.Cause == 0 {
		p.last.asked = float64(in.Replicas)
	}
	now, slow := float64(in.Now.UnixMilli())/1000, &p.app.slow
	m, waiting := p.present(in, now)
	var next lastPlan
	follow := func(r rule, scored float64) {
		n := r.need(&m, &p.app.pod, float64(in.Ready), waiting)
		// No pod goes while it is unknown why requests are slow.
		n.queued = n.queued || in.Load.Waiting > float64(in.Ready)*p.app.pod.patience || slow.tooSlow && !slow.concluded && m.idle == 0
		from := p.last.asked
		if !n.queued && m.idle == 0 {
			from = max(from, scored) // Where the rule could keep either of two counts, it keeps the one that it was scored with.
		}
		if asked := r.pods(n, &m, &p.app.pod, from); asked > next.asked || next.Cause == 0 {
			next = lastPlan{r.explain(n, &m, asked, waiting), in.Load.LastRequest, r, asked}
		}
	}
	if slow.tooSlow {
		follow(keepUp, 0)
	} else {
		follow(p.rule, p.replay.fleets[p.rule.basis][int(math.Round(p.rule.step))].asked)
		if young := 1 - p.age/tune.Young.Seconds(); young > 0 {
			for _, basis := range cautiousBases {
				follow(cautious(basis, p.objective, young), 0)
			}
		}
	}
	if slow.pods > next.Pods {
		next.Plan = decider.Plan{Pods: slow.pods, Cause: decider.ForSlowRequests}
	}
	if next.Pods > 0 {
		next.Unmet, m.changes = slow.unmet, min(m.changes, now+max(1, m.idle/8))
		if left := next.rule.keep - m.idle; left > 0 {
			m.changes = min(m.changes, now+left)
		}
	}
	// While there are requests, every tick plans again.
	if !math.IsInf(m.changes, 1) && m.idle > 0 {
		next.Until = in.Now.Add(times.Seconds(m.changes-now) + time.Millisecond)
	}
	p.last = next
	return next.Plan
}

// cautious is a rule for scores that have seen too little to go by alone. Its margin is larger for a stricter objective, and fades as young goes from 1 to 0.
func cautious(basis int, o decider.Objective, young float64) rule {
	return ruleAt(basis, young*min(-tune.CautiousSteps*math.Log10(o.LateShare()), 10))
}

// present returns what the rules see at this instant, and the requests that the ready pods cannot take.
func (p *Planner) present(in *decider.Input, now float64) (m moment, waiting float64) {
	load, pod := &in.Load, &p.app.pod
	offered, waiting := p.traffic.limit(load.Offered, load.Running, pod), load.Backlog
	if load.Offered > offered+load.Waiting/2 {
		waiting = load.Waiting // Clients that wait for their answers make a queue that is not counted as a backlog.
	}
	if !p.app.slow.tooSlow {
		waiting += max(0, load.Running-float64(in.Ready)*pod.full())
	}
	inputs := p.traffic.inputs(offered, pod)
	m = p.traffic.moment(&inputs, p.traffic.forecast.predict(&inputs), now, pod)
	if m.idle = in.Now.Sub(load.LastRequest).Seconds(); load.Running+load.Waiting > 0 || m.idle < 1 {
		m.idle = 0
	}
	return m, waiting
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
