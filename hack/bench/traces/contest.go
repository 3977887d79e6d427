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

	Knative          simulator.Figures `json:"knative"`
	Responsive       entry             `json:"responsive"`
	Adaptive         entry             `json:"adaptive"`
	OraclePodSeconds float64           `json:"oraclePodSeconds"`

	services []traffic.Service
}

type entry struct {
	simulator.Figures
	// Tuned is the cheapest of Knative's settings that is no later, or the least late if none is.
	Tuned *tuned `json:"tunedKnative,omitempty"`
}

type tuned struct {
	simulator.Figures
	Settings []string `json:"settings"`
}

// grid is the settings of Knative's that are tried. Its defaults are among them.
func grid() (all [][]string) {
	for _, utilization := range []int{100, 85, 70, 50, 30} {
		for _, window := range []int{6, 20, 60, 180} {
			for _, delay := range []int{0, 30, 120, 300, 900} {
				all = append(all, []string{
					fmt.Sprint("target-utilization-percentage=", utilization), fmt.Sprintf("window=%ds", window), fmt.Sprintf("scale-down-delay=%ds", delay),
				})
			}
		}
	}
	return all
}

func (c *contest) run(ctx context.Context, tune bool) error {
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
	var tried []*tuned
	if tune {
		for _, assignments := range grid() {
			t := &tuned{Settings: assignments}
			tried = append(tried, t)
			play(&t.Figures, true, assignments...)
		}
	}
	if err := running.Wait(); err != nil {
		return fmt.Errorf("%s: %w", c.Trace, err)
	}
	for _, t := range tried {
		c.Responsive.offer(t)
		c.Adaptive.offer(t)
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
