package reconcile

import (
	"sync/atomic"
	"time"

	"github.com/swell/swell/autoscaler/internal/owner"
	"github.com/swell/swell/autoscaler/internal/shared"
	"github.com/swell/swell/autoscaler/internal/workload"
	"github.com/swell/swell/config/settings"
)

// memory is what the reconciler keeps of a revision between reconciles, which never overlap.
type memory struct {
	settings shared.Settings
	// resolved is those settings at a container concurrency.
	resolved    settings.Revision
	concurrency int64
	replicas    workload.ReplicasState
	victims     workload.VictimsState
	// scaleDown is the plan whose victims are being picked, or nil.
	scaleDown *plan
	// abandoned is since when it has had neither a route nor load, or zero.
	abandoned time.Time
	warned    shared.Warned
	probe     Probe
	changes   owner.Changes
	// shown is read by the explainer, beside the reconciles.
	shown atomic.Pointer[snapshot]
}
