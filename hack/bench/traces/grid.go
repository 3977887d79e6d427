package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/swell/swell/autoscaler/simulator"
)

// tuned is what Knative does with some settings.
type tuned struct {
	simulator.Figures
	Settings []string `json:"settings"`
}

// grid is the settings of Knative's that are tried. Its defaults are among them. The corpus gets more, since the objectives' targets are for it.
func grid(wide bool) (all []*tuned) {
	utilizations, windows, delays := []int{100, 85, 70, 50, 30}, []int{6, 20, 60, 180}, []int{0, 30, 120, 300, 900}
	if wide {
		utilizations, windows, delays = append(utilizations, 60, 40), append(windows, 300), append(delays, 3600)
	}
	for _, utilization := range utilizations {
		for _, window := range windows {
			for _, delay := range delays {
				all = append(all, &tuned{Settings: []string{
					fmt.Sprint("target-utilization-percentage=", utilization), fmt.Sprintf("window=%ds", window), fmt.Sprintf("scale-down-delay=%ds", delay),
				}})
			}
		}
	}
	return all
}

// interpolate returns the fewest pod-seconds with which Knative has the late share: on a line between any two settings, or with one that is less late.
// If every setting is later, it returns those of the least late, and reached is false.
func interpolate(tried []*tuned, lateShare float64) (podSeconds float64, reached bool) {
	least := math.Inf(1)
	for _, t := range tried {
		least = min(least, t.LateShare)
	}
	podSeconds, reached, lateShare = math.Inf(1), least <= lateShare, max(lateShare, least)
	for _, better := range tried {
		if better.LateShare > lateShare {
			continue
		}
		podSeconds = min(podSeconds, better.PodSeconds)
		for _, worse := range tried {
			if worse.LateShare > lateShare {
				share := (lateShare - better.LateShare) / (worse.LateShare - better.LateShare)
				podSeconds = min(podSeconds, better.PodSeconds+share*(worse.PodSeconds-better.PodSeconds))
			}
		}
	}
	return podSeconds, reached
}

// grids holds the results of the grid by the name of the contest. They take most of the time, and no change of Swell's policies alters them.
type grids map[string][]*tuned

func readGrids(file string) (grids, error) {
	all := grids{}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return all, nil
}

func (g grids) write(file string) error {
	if file == "" {
		return nil
	}
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}
