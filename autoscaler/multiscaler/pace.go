package multiscaler

import (
	"time"

	"github.com/swell/swell/autoscaler/internal/pacer"
)

// SetClusterPace sets the pods that all revisions together may add in a second. 0 is unlimited.
// Until it is first called, the rate is the Spec.ClusterPace of the revision that was tracked last.
func (m *Multiscaler) SetClusterPace(rate float64, now time.Time) {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	m.paceIsSet = true
	m.pacer.SetRate(rate, now)
	m.pacer.Share(now)
}

// Hold says which share of the revisions, from 0 to 1, this autoscaler writes. It gets the same share of the cluster's budget.
func (m *Multiscaler) Hold(share float64, now time.Time) {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	m.pacer.SetShare(share, now)
	m.pacer.Share(now)
}

// Due is when Resume should next be called. It is zero while no growth waits for a budget.
func (m *Multiscaler) Due() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pacer.Due()
}

// Resume lets the growth go on for which a budget now has room.
func (m *Multiscaler) Resume(now time.Time) {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	m.pacer.Resume(now)
}

// Claim shows the revision to the pacer.
func (r *revision) Claim() pacer.Claim {
	load := &r.status.Load
	// With no pod ready, the requests that Knative's activator reports are all waiting.
	urgent := load.Waiting > 0 || load.Running > 0 && r.target.Ready == 0
	return pacer.Claim{Key: r.key, Decision: &r.status.Decision, Replicas: r.target.Count, Follower: r.target.Follower, Urgent: urgent, Grant: &r.grant}
}
