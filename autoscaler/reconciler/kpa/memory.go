package kpa

import (
	"sync/atomic"
	"time"

	"github.com/swell/swell/autoscaler/reconciler/internal/shared"
	"github.com/swell/swell/config/settings"
)

// memory is what the reconciler keeps of a revision between reconciles, which never overlap.
type memory struct {
	settings shared.Settings
	// resolved is those settings at a container concurrency.
	resolved    settings.Revision
	concurrency int64
	// tracked says that the multiscaler knows the revision, and each change of its scale target up to generation.
	tracked    bool
	generation int64
	// abandoned is since when it has had neither a route nor load, or zero.
	abandoned time.Time
	// written is our last write, until the cache shows it.
	written *scale
	// wroteLast says that no other replica can have written since, and that no write of ours is in doubt.
	wroteLast bool
	warned    shared.Warned
	probe     probeState
	changes   changes
	// markJob is nil unless one is under way, or has ended since the last reconcile.
	markJob *markJob
	// shown is read by the explainer, beside the reconciles.
	shown atomic.Pointer[snapshot]
}
