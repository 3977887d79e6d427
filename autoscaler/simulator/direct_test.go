package simulator

import (
	"slices"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/collector"
)

// scraped is a service whose requests bypass the activator. All that is known of it is each second's average.
type scraped struct {
	service
	source   *collector.Source
	reported collector.Totals
}

func scrape(s service) *scraped {
	return &scraped{service: s, source: collector.NewSource("collector", collector.Scraper, start)}
}

func (s *scraped) report(now time.Duration, regular bool) (collector.Batch, bool) {
	batch, _ := s.service.report(now, regular)
	if !regular || len(batch.Reports) == 0 {
		return collector.Batch{}, false
	}
	totals := collector.Totals{RunningSeconds: batch.Reports[0].RequestSeconds(), Arrivals: batch.Reports[0].Arrivals}
	average := totals.Minus(s.reported).RunningSeconds
	s.reported = totals
	return s.source.Batch(start.Add(now), []collector.Report{{Key: key, Totals: totals, Running: average, Peak: average}}), true
}

func TestWithoutTheActivatorAStepGetsEachPodNoLaterThanUnderKnative(t *testing.T) {
	for _, clients := range []float64{20, 30, 50, 88, 100, 400} {
		for _, startup := range []float64{1, 3, 10} {
			for _, at := range []float64{20, 20.3, 20.8, 21.3, 21.8} {
				// Pods that start take CPU from those that serve, and so part of the load may wait where no scaler sees it.
				for _, early := range []float64{1, 0.9, 0.8} {
					play := func(knative bool) []Change {
						o := traced(t, 0, "target=10 target-burst-capacity=0")
						o.Trace, o.Startup, o.Knative = nil, seconds(startup), knative
						o.Load = []traffic.Level{{Concurrency: 5}, {At: seconds(at), Concurrency: early * clients}, {At: seconds(at + 5), Concurrency: clients}, {At: seconds(at + 30)}}
						w := newWorld(o, scrape(newLevels(o)), o.End())
						if err := w.run(t.Context()); err != nil {
							t.Fatal(err)
						}
						return w.timeline
					}
					ours, theirs := play(false), play(true)
					if i := slices.IndexFunc(theirs, func(c Change) bool {
						_, most := between(ours, 0, c.Seconds)
						return most < c.Replicas-c.Replicas/50 // A panic tolerates 1.5%.
					}); i >= 0 {
						t.Errorf("%g clients at %gs, %g of them at first, a start of %gs: got %s, and Knative %s", clients, at, early, startup, steps(Result{Timeline: ours}), steps(Result{Timeline: theirs}))
					}
				}
			}
		}
	}
}
