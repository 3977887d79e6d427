package kpa

import (
	"context"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"github.com/swell/swell/collector"
)

// unmarkPause is the least time between two tries to take leftover marks off a revision's pods.
// Without it, a refused write or a stale cache would repeat them at full speed.
const unmarkPause = 10 * time.Second

// markJob changes the marks on a revision's pods. A revision has at most one, so its writes stay in order.
type markJob struct {
	*job
	// fall is the scale-down for which it picks the victims. It is zero for a job that takes leftover marks off.
	fall plan
}

// awaitVictims returns the plan to carry out now. A scale-down that removes some of the ready pods keeps the
// current count until a job has picked them; any other plan passes at once. A job never writes the count
// itself, so a revision whose load has come back in the meantime does not shrink.
func (r *reconciler) awaitVictims(ctx context.Context, v *view, next plan) plan {
	needsVictims := next.replicas > 0 && next.replicas < min(v.scale.replicas, v.ready)
	if j := v.memory.markJob; j != nil {
		// Victims that were picked for a smaller step still serve. A new start for each lower count might never end.
		serves := needsVictims && next.replicas <= j.fall.replicas && j.fall.replicas < v.scale.replicas
		if !serves && (needsVictims || j.fall.replicas > 0) {
			j.cancel()
		}
		ended, completed := j.state()
		if ended {
			v.memory.markJob = nil
		}
		switch {
		case serves && completed && next.replicas < j.fall.replicas:
			return j.fall
		case serves && completed:
			return next
		}
	}
	if !needsVictims {
		r.startUnmarking(ctx, v)
		return next
	}
	r.startPicking(ctx, v, next)
	return plan{want: v.scale.replicas, replicas: v.scale.replicas, reason: next.reason}
}

// startPicking starts a job that picks the victims of a scale-down, unless the revision has a job.
func (r *reconciler) startPicking(ctx context.Context, v *view, fall plan) {
	if v.memory.markJob != nil {
		return
	}
	pods, survey := v.pods, collector.Survey{Key: v.key(), Direct: v.now.Sub(v.status.Scraped) < scrapedLately}
	v.memory.markJob = &markJob{fall: fall, job: r.jobs.start(ctx, types.NamespacedName(v.key()), 0, func(ctx context.Context) {
		if err := r.victims.pick(ctx, pods, survey, fall.replicas); err != nil && ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Could not mark the idle pods, so busy ones may go", zap.Error(err))
		}
	})}
}

// startUnmarking starts a job that takes the marks off pods that have survived a scale-down, unless the revision has a job.
func (r *reconciler) startUnmarking(ctx context.Context, v *view) {
	// While more pods are ready than asked for, Kubernetes has yet to read the marks.
	if v.memory.markJob != nil || v.scale.replicas == 0 || v.ready > v.scale.replicas {
		return
	}
	pods := v.pods
	if marked, err := listPods(pods, hasLeftoverMark); err != nil || len(marked) == 0 {
		return
	}
	v.memory.markJob = &markJob{job: r.jobs.start(ctx, types.NamespacedName(v.key()), unmarkPause, func(ctx context.Context) {
		// The job may have waited for its turn, and a user may have set a cost since.
		marked, err := listPods(pods, hasLeftoverMark)
		if err == nil {
			err = setMarks(ctx, r.victims.client, marked, 0)
		}
		if err != nil && ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Could not restore the deletion cost of pods that survived a scale-down", zap.Error(err))
		}
	})}
}
