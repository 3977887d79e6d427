package main

import (
	"errors"
	"fmt"
	"slices"
)

const heading = `Pod-seconds as a share of Knative's, late requests, and pod starts. Tuned: Knative's cheapest settings that are no later; ! if none is.
trace/slots/start  |     Knative's defaults |    responsive           tuned |      adaptive           tuned | oracle`

func (c *contest) name() string { return fmt.Sprintf("%s/%d/%gs", c.Trace, c.Slots, c.StartupSeconds) }

func (c *contest) main() bool { return c.Slots == pods[0].slots && c.StartupSeconds == pods[0].startup }

func (c *contest) row() string {
	k := c.Knative
	return fmt.Sprintf("%-18s | %8.0f %5.1f%% %6d | %s | %s | %6.2f",
		c.name(), k.PodSeconds, 100*k.LateShare, k.PodStarts, c.cells(c.Responsive), c.cells(c.Adaptive), c.OraclePodSeconds/k.PodSeconds)
}

func (c *contest) cells(e entry) string {
	tuned := ""
	if t := e.Tuned; t != nil {
		if tuned = fmt.Sprintf("%.2f", t.PodSeconds/c.Knative.PodSeconds); t.LateShare > e.LateShare {
			tuned = "!" + tuned
		}
	}
	return fmt.Sprintf("%5.2f %5.1f%% %6d %9s", e.PodSeconds/c.Knative.PodSeconds, 100*e.LateShare, e.PodStarts, tuned)
}

// typical gives the medians over the corpus, or nothing if none of it was played.
func typical(played []*contest) string {
	played = slices.DeleteFunc(slices.Clone(played), func(c *contest) bool { return !c.Corpus })
	if len(played) == 0 {
		return ""
	}
	median := func(figure func(*contest) float64) float64 {
		var all []float64
		for _, c := range played {
			all = append(all, figure(c))
		}
		slices.Sort(all)
		return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
	}
	policy := func(of func(*contest) entry) string {
		return fmt.Sprintf("%.2f of Knative's pod-seconds, and %+.1f points of late requests",
			median(func(c *contest) float64 { return of(c).PodSeconds / c.Knative.PodSeconds }),
			median(func(c *contest) float64 { return 100 * (of(c).LateShare - c.Knative.LateShare) }))
	}
	return fmt.Sprintf("Medians over %d traces of the corpus:\n  responsive: %s\n  adaptive: %s\n", len(played),
		policy(func(c *contest) entry { return c.Responsive }), policy(func(c *contest) entry { return c.Adaptive }))
}

// judge names every target that is missed.
func judge(played []*contest) error {
	var missed []error
	for _, c := range played {
		k := c.Knative
		want := func(policy string, met bool, target string) {
			if !met {
				missed = append(missed, fmt.Errorf("%s, %s: want %s", c.name(), policy, target))
			}
		}
		for i, e := range []entry{c.Responsive, c.Adaptive} {
			policy, cost := [2]string{"responsive", "adaptive"}[i], e.PodSeconds/k.PodSeconds
			want(policy, cost <= 1.03 || e.LateShare <= k.LateShare+0.01, "not both over 1.03 of the cost and over 1 point later")
			switch {
			case c.Corpus && i == 0:
				want(policy, e.LateShare <= k.LateShare+0.005 && e.PodStarts <= k.PodStarts, "at most half a point later, and no more pod starts")
			case !c.main():
			case c.Trace == "code":
				most, late := [2]float64{0.5, 0.75}[i], [2]float64{1, 0.25}[i]
				want(policy, cost <= most && e.LateShare <= late*k.LateShare, fmt.Sprintf("at most %g of the cost and %g of the late requests", most, late))
			case c.Trace == "conv":
				want(policy, cost <= 1.03 && e.LateShare <= k.LateShare+0.01 && e.PodStarts <= k.PodStarts, "at most 1.03 of the cost, 1 point later, and no more pod starts")
			}
		}
	}
	return errors.Join(missed...)
}
