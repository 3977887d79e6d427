package election

import (
	"context"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	// client-go gives a lease up with a length of 1 s. Ours has another, which says that our work has ended.
	lengthWhenDone = 2
	// stragglers is how long Knative's reconciles may go on after it has given its lease up.
	stragglers = 2 * time.Second
)

func abandoned(record *resourcelock.LeaderElectionRecord) bool {
	return record.HolderIdentity == "" && record.LeaseDurationSeconds == 1
}

// timedLock counts our hold from when its renewal was sent, and another's from when a watch showed it.
// The elector counts from an answer, which may have been slow, and from its next poll.
type timedLock struct {
	resourcelock.Interface
	// lasts is less than the others wait.
	lasts   time.Duration
	renewed atomic.Pointer[time.Time]
	seen    atomic.Pointer[sighting]
}

type sighting struct {
	record resourcelock.LeaderElectionRecord
	ends   time.Time
}

func (s *sighting) shows(record *resourcelock.LeaderElectionRecord) bool {
	return s != nil && s.record.HolderIdentity == record.HolderIdentity && s.record.RenewTime.Equal(&record.RenewTime)
}

// see returns when another's hold ends, unless it is renewed.
func (l *timedLock) see(record resourcelock.LeaderElectionRecord) time.Time {
	if !l.seen.Load().shows(&record) {
		ends := time.Now()
		if record.HolderIdentity != "" {
			ends = ends.Add(time.Duration(record.LeaseDurationSeconds) * time.Second)
		} else if abandoned(&record) {
			ends = ends.Add(stragglers)
		}
		l.seen.Store(&sighting{record, ends})
	}
	return l.seen.Load().ends
}

// Get shows a lease as free once it has gone unrenewed for its length, and as held while Knative's last writes may be on their way.
func (l *timedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && abandoned(record) && time.Now().Before(l.see(*record)) {
		record.HolderIdentity, record.LeaseDurationSeconds = "stragglers", int(2*stragglers/time.Second)
	} else if seen := l.seen.Load(); err == nil && seen.shows(record) && !time.Now().Before(seen.ends) {
		record.HolderIdentity = ""
	}
	return record, raw, err
}

func (l *timedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	sent := time.Now()
	return l.note(sent, l.Interface.Create(ctx, record))
}

func (l *timedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	sent := time.Now()
	return l.note(sent, l.Interface.Update(ctx, record))
}

func (l *timedLock) note(sent time.Time, err error) error {
	if err == nil {
		l.renewed.Store(&sent)
	}
	return err
}

func (l *timedLock) left() time.Duration {
	if renewed := l.renewed.Load(); renewed != nil {
		return l.lasts - time.Since(*renewed)
	}
	return 0
}

// release frees the lease if it is ours, and reports whether it did. Otherwise it expires.
func (l *timedLock) release(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOver)
	defer cancel()
	record, _, err := l.Get(ctx)
	if err != nil || record.HolderIdentity != l.Identity() {
		return false
	}
	now := metav1.Now()
	free := resourcelock.LeaderElectionRecord{LeaseDurationSeconds: lengthWhenDone, AcquireTime: now, RenewTime: now, LeaderTransitions: record.LeaderTransitions}
	return l.Interface.Update(ctx, free) == nil
}
