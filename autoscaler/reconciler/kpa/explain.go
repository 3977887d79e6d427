package kpa

import (
	"encoding/json"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/autoscaler/reconciler/internal/shared"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

// snapshot is what the last reconcile of a revision saw and did.
type snapshot struct {
	key             collector.Key
	labels          map[string]string
	at              time.Time
	follower        bool
	replicas, ready int32
	others          podCounts
	plan            plan
	settings        shared.Settings
	warnings        []shared.Warning
	changes         []explain.Change
}

func (v *view) show(next plan, warnings []shared.Warning) {
	v.memory.shown.Store(&snapshot{
		key: v.key(), labels: v.pa.Labels, at: v.now, follower: v.follower,
		replicas: v.scale.replicas, ready: v.ready, others: v.others, plan: next,
		settings: v.memory.settings, warnings: warnings, changes: v.memory.changes.list,
	})
}

// explainer answers from memory, so that asking costs the API server no write.
func (r *reconciler) explainer() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+explain.Path+"{namespace}/{name}", func(w http.ResponseWriter, request *http.Request) {
		key := types.NamespacedName{Namespace: request.PathValue("namespace"), Name: request.PathValue("name")}
		var shown *snapshot
		if m := r.memories.Find(key, types.UID(request.Header.Get(explain.UIDHeader))); m != nil {
			shown = m.shown.Load()
		}
		status, tracked := r.tracker.Status(collector.Key(key))
		if shown == nil || !tracked {
			// A wrong UID gets the same answer, and so does not learn that the name exists.
			http.Error(w, "the autoscaler does not know this revision", http.StatusNotFound)
			return
		}
		answer := shown.explain(&status)
		answer.Namespace, answer.Name, answer.Time = key.Namespace, key.Name, r.now()
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // It fails only if the client has left.
	})
	return mux
}

func (s *snapshot) explain(status *multiscaler.Status) explain.Revision {
	spec, load, settled := status.Input.Spec, status.Input.Load, status.Settled()
	answer := explain.Revision{
		Class: autoscaling.KPA, Standby: s.follower, Replicas: s.replicas, Ready: s.ready, Reason: status.Reason(),
		Hold: explain.Hold{Stage: settled.String(), Says: status.Says(settled), Until: status.Until, Awaits: status.Awaits()},
		Load: &explain.Load{
			Metric: string(spec.Metric), Target: spec.Target, Running: load.Running, Waiting: load.Waiting, Missing: load.Missing,
			Stable: load.Stable, StableWindowSeconds: spec.StableWindow.Seconds(),
			Panic: load.Panic, PanicWindowSeconds: spec.PanicWindow.Seconds(), Panicking: status.Panicking,
		},
		Warnings: []string{}, Changes: append([]explain.Change{}, s.changes...),
	}
	if status.Count == 0 && s.plan.kept != "" {
		answer.Hold = explain.Hold{Stage: "reconciler", Says: s.plan.kept, Awaits: s.plan.awaits}
		if s.plan.awaits == "" {
			answer.Hold.Until = s.at.Add(s.plan.recheck)
		}
	}
	for stage := range decider.Stages {
		answer.Stages = append(answer.Stages, explain.Stage{Name: stage.String(), Replicas: status.After(stage), Says: status.Says(stage)})
	}
	for _, setting := range settings.List(*s.settings.Cluster, s.settings.Annotations) {
		answer.Settings = append(answer.Settings, explain.Setting(setting))
	}
	for _, warning := range s.warnings {
		answer.Warnings = append(answer.Warnings, warning.Message)
	}
	return answer
}
