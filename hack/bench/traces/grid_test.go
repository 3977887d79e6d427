package main

import (
	"math"
	"testing"

	"github.com/swell/swell/autoscaler/simulator"
)

func TestTunedKnativeIsTheCheapestMixOfItsSettings(t *testing.T) {
	var tried []*tuned
	for late, podSeconds := range map[float64]float64{0.01: 300, 0.03: 290, 0.05: 100, 0.09: 150} {
		tried = append(tried, &tuned{Figures: simulator.Figures{LateShare: late, PodSeconds: podSeconds}})
	}
	for late, want := range map[float64]float64{0: 300, 0.01: 300, 0.03: 200, 0.05: 100, 0.07: 100, 0.5: 100} {
		if got, reached := interpolate(tried, late); math.Abs(got-want) > 1e-9 || reached != (late >= 0.01) {
			t.Errorf("at a late share of %v: got %v pod-seconds and reached=%v, want %v", late, got, reached, want)
		}
	}
}
