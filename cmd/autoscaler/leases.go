package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/injection/sharedmain"
	"knative.dev/pkg/leaderelection"
	"knative.dev/serving/pkg/autoscaler/bucket"
	"knative.dev/serving/pkg/autoscaler/metrics"
	"knative.dev/serving/pkg/autoscaler/statforwarder"

	"github.com/swell/swell/collector"
)

// leases are the stock autoscaler's own, so that it and Swell never write at the same time.
type leases struct {
	count     uint32
	forwarder *statforwarder.Forwarder
}

// joinElection returns a context in which a controller competes for the leases. A stat
// given to the forwarder goes to the holder of its revision's lease: to accept, if that is us.
func joinElection(ctx context.Context, accept func(metrics.StatMessage)) (context.Context, *leases, error) {
	config, err := sharedmain.GetLeaderElectionConfig(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", leaderelection.ConfigMapName(), err)
	}
	election := config.GetComponentConfig(component)
	election.LeaseName = func(i uint32) string { return bucket.AutoscalerBucketName(i, config.Buckets) }
	if election.Identity, err = bucket.Identity(); err != nil {
		return nil, nil, err
	}
	l := &leases{config.Buckets, statforwarder.New(ctx, bucket.AutoscalerBucketSet(config.Buckets))}
	if err := statforwarder.LeaseBasedProcessor(ctx, l.forwarder, accept); err != nil {
		return nil, nil, err
	}
	return leaderelection.WithStandardLeaderElectorBuilder(ctx, kubeclient.Get(ctx), election), l, nil
}

// announce tells the activators which leases are in the hands of an autoscaler that hears NATS.
func (l *leases) announce(ctx context.Context, publish func(collector.Lead)) {
	beat := time.NewTicker(collector.Interval)
	defer beat.Stop()
	for {
		select {
		case <-beat.C:
			for i := range l.count {
				if name := bucket.AutoscalerBucketName(i, l.count); l.forwarder.IsBucketOwner(name) {
					publish(collector.Lead{Lease: name, Leases: l.count})
				}
			}
		case <-ctx.Done():
			return
		}
	}
}

// wrongHost reports whether a peer came through the Service of a lease that has since moved on.
func (l *leases) wrongHost(host string) bool {
	name, _, _ := strings.Cut(host, ".")
	return bucket.IsBucketHost(host) && !l.forwarder.IsBucketOwner(name)
}
