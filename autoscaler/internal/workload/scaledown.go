package workload

import (
	"context"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"github.com/swell/swell/collector"
)

// unmarkPause is the least time between two tries to take leftover marks off a workload's pods.
// Without it, a refused write or a stale cache would repeat them at full speed.
const unmarkPause = 10 * time.Second

// Observed is a workload as one reconcile finds it.
type Observed struct {
	Key             collector.Key
	Pods            PodSet
	Replicas, Ready int32
	// Scraped says that requests may bypass the activators, so that a survey must ask the collector too.
	Scraped bool
}

// VictimsState holds the job that changes the marks on one workload's pods. There is at most one, so its writes stay in order.
type VictimsState struct {
	// job is nil unless one is under way, or has ended since the last reconcile.
	job *job
	// keep is the count for which the job picks victims. It is 0 for a job that takes leftover marks off.
	keep int32
}

// Follow notes that another autoscaler may write the workload now. Victims picked in this term would be out of date in the next.
func (s *VictimsState) Follow() {
	if s.job != nil {
		s.job.cancel()
	}
}

// Await returns the count to write now, on the way to want. It never blocks.
//
// A scale-down that removes some of the ready pods keeps the current count until a job has picked them; any other count passes at once.
// started says that this call began such a job. If want falls further meanwhile, the count that the job began with is returned first.
// A job never writes the count itself, so a workload whose load has come back does not shrink.
func (v *Victims) Await(ctx context.Context, state *VictimsState, w Observed, want int32) (count int32, started bool) {
	needsVictims := want > 0 && want < min(w.Replicas, w.Ready)
	if state.job != nil {
		// Victims that were picked for a smaller step are still good. Starting again for each lower count might never end.
		usable := needsVictims && want <= state.keep && state.keep < w.Replicas
		if !usable && (needsVictims || state.keep > 0) {
			state.job.cancel()
		}
		ended, completed := state.job.state()
		if ended {
			state.job = nil
		}
		if usable && completed {
			return state.keep, false
		}
	}
	if !needsVictims {
		v.startUnmarking(ctx, state, w)
		return want, false
	}
	if started = state.job == nil; started {
		v.startPicking(ctx, state, w, want)
	}
	return w.Replicas, started
}

func (v *Victims) startPicking(ctx context.Context, state *VictimsState, w Observed, keep int32) {
	state.keep, state.job = keep, v.Jobs.start(ctx, types.NamespacedName(w.Key), 0, func(ctx context.Context) {
		if err := v.pickVictims(ctx, w, keep); err != nil && ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Could not mark the idle pods, so busy ones may go", zap.Error(err))
		}
	})
}

// startUnmarking starts a job that takes the marks off pods that have survived a scale-down, unless the workload has a job.
func (v *Victims) startUnmarking(ctx context.Context, state *VictimsState, w Observed) {
	// While more pods are ready than asked for, Kubernetes has yet to read the marks.
	if state.job != nil || w.Replicas == 0 || w.Ready > w.Replicas || len(w.Pods.List(hasLeftoverMark)) == 0 {
		return
	}
	state.keep, state.job = 0, v.Jobs.start(ctx, types.NamespacedName(w.Key), unmarkPause, func(ctx context.Context) {
		// List again: the job may have waited for its turn, and a user may have set a cost since.
		if err := setMarks(ctx, v.Client, w.Pods.List(hasLeftoverMark), 0); err != nil && ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Could not restore the deletion cost of pods that survived a scale-down", zap.Error(err))
		}
	})
}
