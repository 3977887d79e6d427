// Package scraper reports the load that reaches pods without passing an activator.
//
// A [Cluster] lists the revisions that have ready pods, and a [Share] picks those that this collector is
// responsible for. Once a second, a [Scraper] asks a sample of each revision's queue-proxies for their load,
// subtracts the requests that came through an activator, and adds the rest to the revision's running totals.
// It scrapes a revision only while direct traffic is possible or was seen lately.
package scraper

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"knative.dev/serving/pkg/metrics"

	"github.com/swell/swell/collector"
)

const (
	// quietPeriod is how long pods must have had no direct traffic, and no way to get any, before scraping stops.
	// It covers the time that a change of endpoints takes to reach the ingress.
	quietPeriod = 30 * time.Second
	// roundTimeout ends a round before the next is due, so that a pod that hangs delays no report.
	roundTimeout = collector.Interval * 8 / 10
)

// Target is a revision that has ready pods.
type Target struct {
	Key collector.Key
	// Service and Configuration name its owners in metrics.
	Service, Configuration string
	// Pods are the addresses, as host:port, of the queue-proxies' stats.
	Pods []string
	// Exposed says that new connections can reach the pods directly, or that the last pod is about to go.
	Exposed bool
	// All counts the requests that came through an activator too.
	All bool
	// ViaMesh, if set, measures the whole revision when a mesh keeps us from reaching the pods.
	ViaMesh func() (Load, error)
}

// Load is the last second's average of the requests that no activator has counted.
type Load struct {
	Concurrency, RPS float64
}

// Scraper turns the stats of queue-proxies into load reports. Except for Occupancy, it is not safe for concurrent use.
type Scraper struct {
	client    client
	logger    *zap.SugaredLogger
	source    *collector.Source
	duration  metric.Float64Histogram
	revisions map[collector.Key]*revision
}

type revision struct {
	report collector.Report
	// lastNeeded is when there last was a reason to scrape. lastScraped is the time up to which the totals count.
	lastNeeded, lastScraped time.Time
	// listed says that Round's targets had the revision.
	listed bool
	// labels are those of the scrape duration metric. They are made again when owners, the Service and the Configuration, change.
	labels []metric.RecordOption
	owners [2]string
}

// New returns a scraper that reports under the given source name.
func New(source string, now time.Time, logger *zap.SugaredLogger) *Scraper {
	// The scope, name and buckets are Knative's. After an error the instrument still works, or does nothing.
	duration, _ := otel.Meter("knative.dev/serving/pkg/autoscaler").Float64Histogram("kn.autoscaler.scrape.duration", metric.WithUnit("s"),
		metric.WithDescription("How long it took to ask a revision's pods for their load"),
		metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10))
	return &Scraper{
		duration:  duration,
		logger:    logger,
		source:    collector.NewSource(source, collector.Scraper, now),
		revisions: map[collector.Key]*revision{},
	}
}

// Run sends a round's batch every collector.Interval until ctx ends, and then a goodbye.
func (s *Scraper) Run(ctx context.Context, targets func() []Target, send func(collector.Batch)) {
	tick := time.NewTicker(collector.Interval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			send(s.Round(context.WithoutCancel(ctx), targets(), time.Now()))
		case <-ctx.Done():
			last := s.source.Batch(time.Now(), nil)
			last.Goodbye = true
			send(last)
			return
		}
	}
}

// Round scrapes the targets that need it. A target is scraped when it is first
// seen, since connections from before may still be open.
func (s *Scraper) Round(ctx context.Context, targets []Target, now time.Time) collector.Batch {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	began := time.Now()
	s.client.conns.sweep(began)
	var polls []*poll
	for _, target := range targets {
		r := s.revisions[target.Key]
		if r == nil {
			r = &revision{lastNeeded: now.Add(collector.Linger - quietPeriod)}
			s.revisions[target.Key] = r
		}
		r.listed = true
		if target.Exposed {
			r.lastNeeded = now
		}
		if now.Sub(r.lastNeeded) >= quietPeriod {
			r.lastScraped = time.Time{}
			continue
		}
		polls = append(polls, s.client.ask(ctx, target))
	}
	var slow sync.WaitGroup
	deadline := time.Now().Add(inlineWait)
	for _, p := range polls {
		if s.client.gather(ctx, p, deadline) {
			s.record(ctx, p, began, now)
		} else {
			slow.Go(func() { s.record(ctx, p, began, now) })
		}
	}
	slow.Wait()

	reports := make([]collector.Report, 0, len(polls))
	for key, r := range s.revisions {
		if !r.listed {
			delete(s.revisions, key)
		} else if !r.lastScraped.IsZero() {
			reports = append(reports, r.report)
		}
		r.listed = false
	}
	return s.source.Batch(now, reports)
}

// record waits for a poll's result, and extends its revision's totals up to now.
func (s *Scraper) record(ctx context.Context, p *poll, began, now time.Time) {
	target := p.target
	r := s.revisions[target.Key]
	if r.lastScraped.IsZero() {
		since := max(0, s.source.Elapsed(now)-collector.Interval)
		r.report = collector.Report{Key: target.Key, Since: since}
		r.lastScraped = now.Add(since - s.source.Elapsed(now))
	}
	if owners := [2]string{target.Service, target.Configuration}; r.labels == nil || owners != r.owners {
		r.owners, r.labels = owners, []metric.RecordOption{metric.WithAttributes(metrics.K8sNamespaceKey.With(target.Key.Namespace),
			metrics.ServiceNameKey.With(target.Service), metrics.ConfigurationNameKey.With(target.Configuration))}
	}
	load, err := p.result(ctx)
	s.duration.Record(context.WithoutCancel(ctx), time.Since(began).Seconds(), r.labels...)
	if err != nil && !r.report.Blind {
		s.logger.Warnw("Cannot scrape a revision", zap.Stringer("revision", target.Key), zap.Error(err))
	}
	if err != nil || load != (Load{}) {
		r.lastNeeded = now
	}
	seconds := now.Sub(r.lastScraped).Seconds()
	r.report.RunningSeconds += load.Concurrency * seconds
	r.report.Arrivals += load.RPS * seconds
	r.report.Running, r.report.Peak, r.report.Blind = load.Concurrency, load.Concurrency, err != nil
	r.lastScraped = now
}
