package main

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/swell/swell/autoscaler/multiscaler"
)

// countDropped exports the counts of unused reports, and returns the function that takes a malformed one.
func countDropped(scaler *multiscaler.Multiscaler, fromOtherClusters func() uint64, logger *zap.SugaredLogger) (malformed func(error), err error) {
	_, err = otel.Meter("github.com/swell/swell").Int64ObservableCounter("swell.reports.dropped",
		metric.WithDescription("Load reports that were not used"),
		metric.WithUnit("{report}"),
		metric.WithInt64Callback(func(_ context.Context, observer metric.Int64Observer) error {
			dropped := scaler.Dropped()
			for reason, count := range map[string]uint64{
				"malformed": dropped.Malformed, "unknown": dropped.Unknown, "stale": dropped.Stale, "other_cluster": fromOtherClusters(),
			} {
				observer.Observe(int64(count), metric.WithAttributes(attribute.String("reason", reason)))
			}
			return nil
		}))
	sometimes := &rate.Sometimes{Interval: time.Second}
	return func(err error) {
		scaler.Malformed()
		sometimes.Do(func() { logger.Warnw("Dropped a malformed report", zap.Error(err)) })
	}, err
}
