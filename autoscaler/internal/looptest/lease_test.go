package looptest

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// loopLease is a Lease in the API server. It exists from version 1.
type loopLease struct {
	record  resourcelock.LeaderElectionRecord
	version int
	// holder is the process that wrote its name there, and last the latest that did.
	holder, last *loopAutoscaler
}

// loopLock is one candidate's client for one lease. Like client-go's, it writes over the version that it last got.
type loopLock struct {
	autoscaler *loopAutoscaler
	dice       dice
	name       string
	version    int
}

func (k *loopLock) Identity() string   { return k.autoscaler.name }
func (k *loopLock) Describe() string   { return k.name }
func (k *loopLock) RecordEvent(string) {}

func (k *loopLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	var got loopLease
	if err := k.autoscaler.call(ctx, k.dice, readCall, func() error {
		if got = *k.autoscaler.leases[k.name]; got.version == 0 {
			return apierrors.NewNotFound(schema.GroupResource{}, k.name)
		}
		return nil
	}); err != nil {
		return nil, nil, err
	}
	k.version = got.version
	return &got.record, []byte(strconv.Itoa(got.version)), nil
}

func (k *loopLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	k.version = 0
	return k.Update(ctx, record)
}

func (k *loopLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	a, version := k.autoscaler, k.version
	err := a.call(ctx, k.dice, leaseWrite, func() error {
		lease := a.leases[k.name]
		if lease.version != version {
			return errConflict
		}
		before := *lease
		*lease = loopLease{record, version + 1, a, a}
		if record.HolderIdentity == "" {
			lease.holder, lease.last = nil, before.last
		}
		if lease.holder == before.holder {
			return nil
		}
		a.tell("%s is held by %s", k.name, cmp.Or(record.HolderIdentity, "nobody"))
		a.countIf(lease.holder != nil && before.holder == nil && before.last != nil && before.last != a, "lease handed over")
		a.countIf(lease.holder != nil && before.holder != nil, "lease taken from a holder")
		a.countIf(lease.holder != nil && slices.ContainsFunc(a.revisions, func(r *loopRevision) bool {
			other := a.leases[r.bucket()].holder
			return other != nil && other != a && !other.dead
		}), "several writers")
		for _, watcher := range a.autoscalers {
			watcher.watchLease(k.name)
		}
		return nil
	})
	if err == nil {
		k.version++
	}
	return err
}
