package ask

import (
	"fmt"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/explain"
)

func objectiveRows(o *explain.Objective, now time.Time) [][]string {
	rows := [][]string{{"objective", fmt.Sprintf("%s: at most %.4g%% of requests may be late", o.Objective, 100*o.AllowedLateShare)}, {"achieved", achieved(o)}}
	if o.Unmet != "" {
		rows = append(rows, []string{"problem", o.Unmet + "."})
	}
	rows = append(rows, []string{"rule", o.Rule})
	if o.Pod != "" {
		rows = append(rows, []string{"pods", o.Pod})
	}
	if b := o.Burst; b != nil {
		rows = append(rows, []string{"pattern", fmt.Sprintf("a burst of %.1f in-flight requests comes every %v; the next is due at %s (in %v)",
			b.Load, time.Duration(b.PeriodSeconds)*time.Second, clock(b.At), max(0, b.At.Sub(now)).Round(time.Second))})
	}
	own := slices.IndexFunc(o.Costs, func(c explain.ObjectiveCost) bool { return c.Objective == o.Objective })
	for i, c := range o.Costs {
		label, cost := "this objective", fmt.Sprintf("%s needs about %.1f pods on average", c.Objective, c.Pods)
		if i != own && own >= 0 && o.Costs[own].Pods > 0 {
			if label = "looser"; i > own {
				label = "stricter"
			}
			cost += fmt.Sprintf(" (%+.0f%%)", 100*(c.Pods/o.Costs[own].Pods-1))
		}
		if c.Missed {
			cost += ", and would still have been missed"
		}
		rows = append(rows, []string{label, cost})
	}
	return rows
}

func achieved(o *explain.Objective) string {
	if o.Requests == 0 {
		return "no request has been timed yet"
	}
	verdict, share := "met", o.Late/o.Requests
	if share > o.AllowedLateShare {
		verdict = "missed"
	}
	return fmt.Sprintf("%s: %.0f of %.0f requests (%.2f%%) were late in the last %v", verdict, o.Late, o.Requests, 100*share, time.Duration(o.OverSeconds)*time.Second)
}
