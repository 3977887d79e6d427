package reconcile

import (
	"cmp"

	"knative.dev/serving/pkg/apis/serving"

	"github.com/swell/swell/autoscaler/internal/ledger"
)

// account tells the ledger what the view shows. A standby does so too, so that every replica can answer swell compare.
func (r *Reconciler) account(v *view) {
	pa := v.pa
	observed := ledger.Observed{
		UID:      string(pa.UID),
		Service:  cmp.Or(pa.Labels[serving.ServiceLabelKey], pa.Labels[serving.ConfigurationLabelKey], pa.Name),
		Settings: v.state.ledgerSettings, Unreachable: v.settings.Spec.Unreachable,
		Replicas: v.scale.Replicas, Ready: v.counts.Ready,
	}
	observed.Size.Cores, observed.Size.Bytes = v.pods.Requests()
	r.Ledger.Track(v.key(), observed, r.now())
}
