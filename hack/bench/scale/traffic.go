package main

import (
	"context"
	"math/rand/v2"
	"time"

	"knative.dev/networking/pkg/http/stats"

	"github.com/swell/swell/collector"
)

const (
	activatorName = "activator-0"
	// step is how often requests end and begin, and steps how many of those a request lasts on average.
	step, steps = 100 * time.Millisecond, 5
)

// flow is the requests of one revision.
type flow struct {
	// metered are those at the activator, oldest first.
	metered []collector.Request
	// second sums what has reached the pods since their last stats.
	second stats.RequestStatsReport
}

// drive keeps the loaded revisions at their level, give or take a request, until ctx ends.
// Requests pass the activator's meter unless the Endpoints list the pods. Both ways, the pods count them.
func (c *cluster) drive(ctx context.Context, send func(collector.Batch)) {
	meter, flows, random := collector.NewMeter(activatorName, time.Now()), map[*revision]*flow{}, rand.New(rand.NewPCG(1, 1))
	go meter.Run(ctx, send)
	beat := time.NewTicker(step)
	defer beat.Stop()
	const perSecond = int(time.Second / step)
	for tick := 0; ctx.Err() == nil; tick++ {
		<-beat.C
		if tick%perSecond == 0 {
			for r, f := range flows {
				f.report(r.serving.Load().pods, float64(perSecond))
				if !r.loaded.Load() && len(f.metered) == 0 && f.second == (stats.RequestStatsReport{}) {
					delete(flows, r)
				}
				f.second = stats.RequestStatsReport{}
			}
			for _, r := range c.all() {
				if r.loaded.Load() && flows[r] == nil {
					flows[r] = &flow{}
				}
			}
		}
		for r, f := range flows {
			level := 0
			if r.loaded.Load() {
				level = r.level() + random.IntN(3) - 1
			}
			f.advance(meter, r, level)
		}
	}
}

func (f *flow) advance(meter *collector.Meter, r *revision, level int) {
	now, route := time.Now(), r.serving.Load()
	running, held, ending := len(route.pods) > 0, level, 0
	if route.direct {
		held = 0
	}
	if running {
		ending = len(f.metered) / steps
		f.second.AverageConcurrency += float64(level)
		f.second.AverageProxiedConcurrency += float64(held)
	}
	for range max(ending, len(f.metered)-held) {
		f.metered[0].End(now)
		f.metered = f.metered[1:]
	}
	for i := range f.metered {
		f.metered[i].SetRunning(now, running)
	}
	for len(f.metered) < held {
		f.metered = append(f.metered, meter.Begin(r.key, now, running))
	}
}

func (f *flow) report(pods []*pod, ticks float64) {
	all, proxied := f.second.AverageConcurrency/float64(len(pods)), f.second.AverageProxiedConcurrency/float64(len(pods))
	for _, p := range pods {
		p.stats.Report(stats.RequestStatsReport{
			AverageConcurrency: all / ticks, AverageProxiedConcurrency: proxied / ticks, RequestCount: all / steps, ProxiedRequestCount: proxied / steps,
		})
	}
}
