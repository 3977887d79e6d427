package estimate

import (
	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/autoscaler/internal/objective"
	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/times"
)

// tellPlanner passes on a span's load, its running requests and its arrivals a second. The first request makes the planner, so that a revision without any costs nothing.
func (s *signal) tellPlanner(spec decider.Spec, series *sourceSeries, span decider.Span, running, rate float64) {
	if s.planner == nil && spec.Objective.IsSet() && span.Load > 0 {
		s.planner = objective.New(spec.Objective)
	}
	if span.From = times.Later(span.From, series.through); s.planner != nil && span.To.After(span.From) {
		s.planner.Record(span, running, rate)
	}
}

func (s *signal) tellPlannerTimings(change collector.Totals, timings, earlier *collector.Timings) {
	if s.planner != nil && timings != nil {
		added := timings.Minus(earlier)
		s.planner.Judge(change, &added)
	}
}

// Plan returns the pods that the objective needs. The input must have the load, and what is missing of it.
func (e *Estimator) Plan(in *decider.Input) decider.Plan {
	if !in.Spec.Objective.IsSet() {
		e.planner = nil
	}
	if e.planner == nil {
		return decider.Plan{}
	}
	through := in.Now
	for i := range e.series {
		if reported := e.series[i].through; in.Now.Sub(reported) <= tuning.Values.Feed.Silence && reported.Before(through) {
			through = reported
		}
	}
	return e.planner.Plan(in, through)
}

// ExplainObjective says how an objective is being met.
func (e *Estimator) ExplainObjective(o decider.Objective) explain.Objective {
	answer := explain.Objective{Rule: objective.Learning}
	if e.planner != nil {
		answer = e.planner.Explain()
	}
	answer.Objective, answer.AllowedLateShare = o.String(), o.LateShare()
	return answer
}

func (e *Estimator) restorePlanner(snapshot []byte) error {
	if len(snapshot) == 0 {
		return nil
	}
	planner := e.planner
	if planner == nil {
		planner = objective.New(decider.Objective{})
	}
	if err := planner.Restore(snapshot); err != nil {
		return err
	}
	e.planner = planner
	return nil
}
