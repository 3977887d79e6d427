package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/swell/swell/autoscaler/simulator"
	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/config/settings"
)

// contest is all scalers on one trace, with one sort of pod.
type contest struct {
	Trace          string  `json:"trace"`
	Slots          int64   `json:"slots"`
	StartupSeconds float64 `json:"startupSeconds"`
	Corpus         bool    `json:"corpus,omitempty"`

	Knative    simulator.Figures `json:"knative"`
	Responsive entry             `json:"responsive"`
	Adaptive   entry             `json:"adaptive"`
	// Objectives are played on the corpus, and on the other traces with the first sort of pod.
	Objectives       []objectiveEntry `json:"objectives,omitempty"`
	OraclePodSeconds float64          `json:"oraclePodSeconds"`

	services []traffic.Service
}

type entry struct {
	simulator.Figures
	// Tuned is the cheapest of Knative's settings that is no later, or the least late if none is.
	Tuned *tuned `json:"tunedKnative,omitempty"`
}

// run plays the contest. grids is nil if Knative's settings are not to be tried.
func (c *contest) run(ctx context.Context, grids grids) error {
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(runtime.GOMAXPROCS(0))
	play := func(to *simulator.Figures, knative bool, assignments ...string) {
		running.Go(func() (err error) {
			*to, err = c.play(ctx, knative, assignments)
			return err
		})
	}
	play(&c.Knative, true)
	play(&c.Responsive.Figures, false, "policy=responsive")
	play(&c.Adaptive.Figures, false, "policy=adaptive")
	if c.Corpus || c.main() {
		c.Objectives = make([]objectiveEntry, len(objectives))
	}
	for i := range c.Objectives {
		c.Objectives[i] = objectiveEntry{Objective: objectives[i].String(), AllowedLateShare: objectives[i].LateShare()}
		play(&c.Objectives[i].Figures, false, "objective="+objectives[i].String())
	}
	tried, known := grids[c.name()]
	if grids != nil && !known {
		tried = grid(c.Corpus)
		for _, t := range tried {
			play(&t.Figures, true, t.Settings...)
		}
	}
	if err := running.Wait(); err != nil {
		return fmt.Errorf("%s: %w", c.Trace, err)
	}
	if len(tried) == 0 {
		return nil
	}
	grids[c.name()] = tried
	for _, t := range tried {
		c.Responsive.offer(t)
		c.Adaptive.offer(t)
	}
	for i := range c.Objectives {
		c.Objectives[i].compare(tried)
	}
	return nil
}

func (e *entry) offer(t *tuned) {
	excess := func(t *tuned) float64 { return max(0, t.LateShare-e.LateShare) }
	if e.Tuned == nil || excess(t) < excess(e.Tuned) || excess(t) == excess(e.Tuned) && t.PodSeconds < e.Tuned.PodSeconds {
		e.Tuned = t
	}
}

func (c *contest) play(ctx context.Context, knative bool, assignments []string) (simulator.Figures, error) {
	service := settings.Local{ContainerConcurrency: c.Slots}
	for _, assignment := range assignments {
		if err := service.Set(assignment); err != nil {
			return simulator.Figures{}, err
		}
	}
	resolved, err := service.Resolve()
	if err != nil {
		return simulator.Figures{}, err
	}
	startup := time.Duration(c.StartupSeconds * float64(time.Second))
	if knative && len(assignments) == 0 {
		c.OraclePodSeconds = oracle(c.services, int(resolved.Spec.Capacity), startup)
	}
	result, err := simulator.Run(ctx, simulator.Options{
		Trace: c.services, Phases: []simulator.Phase{{Settings: resolved}}, Slots: c.Slots, Startup: startup, Knative: knative,
	})
	return result.Figures, err
}
