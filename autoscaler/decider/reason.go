package decider

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Reason explains the count in one line: what the load wants, and what else settled it.
func (d *Decision) Reason() string {
	reason, settled := d.demand(), d.Settled()
	for _, stage := range []Stage{StageRush, StageMemory, StageSpare, StageBounds, StagePause} {
		if settled > stage && d.raised(stage) && (stage == StagePause || !d.Paused()) {
			reason += "; " + d.Says(stage)
		}
	}
	if settled > StageWindows {
		reason += "; " + d.Says(settled)
	}
	return reason
}

// Says explains what one stage made of the number. It is empty if the stage left it alone.
func (d *Decision) Says(stage Stage) string {
	switch {
	case stage == StageWindows:
		return d.demand()
	case !d.changed(stage):
		return ""
	case stage == StagePause && d.Input.Spec.Pause.Frozen:
		return fmt.Sprintf("paused keeps %d", d.counts[stage])
	case stage == StagePause:
		return fmt.Sprintf("paused sets %d", d.counts[stage])
	case d.raised(stage):
		return fmt.Sprintf("%s %d", d.whyMore(stage), d.counts[stage])
	}
	return fmt.Sprintf("%s %d", d.whyFewer(stage), d.counts[stage])
}

// Awaits completes "until ..." with what, other than time, lets the count move on. It may be empty if Until is set.
func (d *Decision) Awaits() string {
	spec := d.Input.Spec
	switch stage := d.Settled(); {
	case !d.Until.IsZero():
		return ""
	case stage == StageTolerance:
		meant := spec.Target * float64(d.counts[stage])
		return fmt.Sprintf("the load is below %.6g or above %.6g", max(0, meant*(1-spec.DownTolerance)), meant*(1+spec.UpTolerance))
	case stage == StagePending || stage == StageRatio && !d.raised(stage):
		return "more pods are ready"
	case stage == StageRatio || stage == StageHold && d.Input.Load.Missing == "":
		return "the next beat"
	case stage == StageHold:
		return "reports arrive again"
	case stage == StagePolicies || stage == StageBounds:
		return "the setting changes"
	case stage == StagePause:
		return "it is resumed"
	case stage == StageIdle:
		return "a request comes"
	case stage == StageBudget:
		return "its turn comes"
	}
	return "the load changes"
}

func (d *Decision) demand() string {
	spec, load, want := d.Input.Spec, d.Input.Load, d.counts[StageWindows]
	switch {
	case d.adopted:
		return "no load measured yet"
	case idleWithin(d.Input, 0):
		return fmt.Sprintf("no request for the idle-timeout of %v", spec.IdleTimeout)
	case want == 0:
		return fmt.Sprintf("no load for %v", spec.StableWindow)
	case want == 1 && load.Waiting > 0:
		return "a request waits"
	case d.Panicking && load.Panic > load.Stable:
		return fmt.Sprintf("panic: %s %s over %v at target %s wants %d", spec.Metric, short(load.Panic), spec.PanicWindow, short(spec.Target), want)
	}
	return fmt.Sprintf("%s %s over %v at target %s wants %d", spec.Metric, short(load.Stable), spec.StableWindow, short(spec.Target), want)
}

func (d *Decision) whyMore(stage Stage) string {
	spec := d.Input.Spec
	switch stage {
	case StageTolerance:
		return "tolerance keeps"
	case StageRebound:
		if d.counts[stage] > podsFor(spec, d.Input.Load.Panic) {
			return "fewer pods made requests slower at this load, which keeps"
		}
		return fmt.Sprintf("the load of the last %v keeps", spec.PanicWindow)
	case StageRush:
		return d.whyRush()
	case StageMemory:
		if recall := d.Input.Load.Recall; !recall.Again {
			return fmt.Sprintf("what requests needed in the last %v keeps", recall.Over.Round(time.Second))
		}
		return "bursts repeat, and what they need asks for"
	case StageSpare:
		return fmt.Sprintf("spare-pods of %d makes it", spec.SparePods)
	case StageIdle:
		return fmt.Sprintf("idle-timeout of %v keeps", spec.IdleTimeout)
	case StageRatio:
		return "max-scale-down-rate keeps"
	case StageActivation:
		return "activation-scale asks for"
	case StagePanic:
		return "panic keeps"
	case StageStabilize:
		return fmt.Sprintf("scale-down-delay of %v keeps", spec.DownDelay)
	case StagePolicies:
		return "behavior.scaleDown keeps"
	case StageBounds:
		_, setting := spec.floor()
		return setting + " asks for"
	default:
		if d.Input.Load.Missing != "" {
			return d.Input.Load.Missing + ", which keeps"
		}
		return "waiting for the beat keeps"
	}
}

func (d *Decision) whyRush() string {
	r, service, verb := d.rush, d.Input.Load.Service, "asks for"
	if r.past(d.Input) {
		verb = "keeps"
	}
	switch {
	case r.surge > 0:
		return fmt.Sprintf("a surge to %s requests %s", short(r.surge), verb)
	case service == 0 || r.past(d.Input):
		return fmt.Sprintf("a backlog of %.0f %s", math.Ceil(r.backlog), verb)
	}
	return fmt.Sprintf("a backlog of %.0f at %.3gs each will outlast a pod's start of %.3gs, and asks for",
		math.Ceil(r.backlog), service.Seconds(), d.Input.Startup.Seconds())
}

func (d *Decision) whyFewer(stage Stage) string {
	switch stage {
	case StageTolerance:
		return "tolerance keeps"
	case StageRatio:
		return "max-scale-up-rate allows"
	case StageStabilize:
		return fmt.Sprintf("scale-up-delay of %v allows", d.Input.Spec.UpDelay)
	case StageLapse:
		return fmt.Sprintf("growth was put off and the last %v no longer ask for it, which keeps", d.Input.Spec.PanicWindow)
	case StagePolicies:
		return "behavior.scaleUp allows"
	case StageIdle:
		return "that leaves"
	case StageBounds:
		return scheduled(d.Input.Spec.scheduledMax, "max-scale") + " allows"
	case StagePace:
		return "scale-up-replicas-per-second allows"
	case StagePending:
		return "max-pending-pods allows"
	case StageBudget:
		return "cluster-scale-up-replicas-per-second allows"
	default:
		return "waiting for the beat keeps"
	}
}

// short gives four digits, or a large number to a tenth.
func short(n float64) string {
	if n >= 1000 && n < 1e15 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0")
	}
	return fmt.Sprintf("%.4g", n)
}
