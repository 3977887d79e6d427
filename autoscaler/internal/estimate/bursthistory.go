package estimate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/times"
)

var burstTuning = &tuning.Values.BurstHistory

// burstHistory holds the bursts of load that the windows could not have foreseen, and the gaps between them.
type burstHistory struct {
	// peak and arrivals gather until a second is full.
	peak, arrivals float64
	// usual is a slow average of the load as of noted, and total all arrivals up to then.
	usual, total   float64
	noted, arrived time.Time

	// needs are the seconds of the bursts, oldest first.
	needs []need
	// began and last are those of the latest burst, and pods is the most that it needed.
	began, last time.Time
	pods        float64
	crowded     bool
	gaps        []time.Duration
	// early is the bursts' requests that came before a new pod could, and needed their pods.
	early, needed float64

	recall decider.Recall
}

type need struct {
	at             time.Time
	load, arrivals float64
	// before is all arrivals before it.
	before float64
	// crowded says that its load may overrate it: pods had over twice their capacity in this burst, which
	// may have slowed its requests, or requests of an unknown length waited.
	crowded bool
}

// pods is what the second needed. A crowded one needs no more than its arrivals would at the service time of now.
func (n *need) pods(spec decider.Spec, service float64) int32 {
	load := n.load
	if n.crowded && service > 0 && spec.Metric == decider.Concurrency {
		load = min(load, n.arrivals*service*spec.Capacity/spec.Target)
	}
	return int32(min(fullPods(spec, load), math.MaxInt32))
}

// record adds the arrivals of a report to the current second. Once that second is full, it is remembered if it belongs to a burst.
func (h *burstHistory) record(in decider.Input, arrivals float64) {
	spec, now := in.Spec, in.Now
	h.peak, h.arrivals = max(h.peak, in.Load.Offered), h.arrivals+arrivals
	passed := now.Sub(h.noted)
	if passed < collector.Interval*9/10 {
		return
	}
	lag := spec.StableWindow.Seconds() / 2 // That of the stable window's average.
	h.usual *= math.Exp(-passed.Seconds() / lag)
	if h.arrivals > 0 {
		if h.unforeseen(spec, now) {
			h.remember(in)
		}
		h.arrived = now
	}
	h.usual -= h.peak * math.Expm1(-min(passed, collector.Interval).Seconds()/lag)
	h.noted, h.total, h.peak, h.arrivals = now, h.total+h.arrivals, 0, 0
}

// unforeseen reports whether this second needed more pods than the usual load has, and not by chance.
func (h *burstHistory) unforeseen(spec decider.Spec, now time.Time) bool {
	if now.Sub(h.arrived) > spec.StableWindow {
		return true
	}
	needed, provided := fullPods(spec, h.peak), max(1, math.Ceil(h.usual/spec.Target))
	return needed >= 2*provided || needed > provided && collector.Surges(h.peak, h.usual)
}

func (h *burstHistory) remember(in decider.Input) {
	spec, now := in.Spec, in.Now
	if gap := now.Sub(h.last); gap > spec.StableWindow/2 {
		if !h.last.IsZero() {
			h.gaps = append(h.gaps[max(0, len(h.gaps)-burstTuning.KeptGaps+1):], gap)
		}
		h.early, h.needed = h.early*burstTuning.OlderBurstsWeight, (h.needed+h.pods)*burstTuning.OlderBurstsWeight
		h.began, h.pods, h.crowded = now, 0, false
	}
	h.last, h.pods = now, max(h.pods, fullPods(spec, h.peak))
	h.crowded = h.crowded || in.Load.Running > 2*float64(max(in.Ready, 1))*spec.Capacity || in.Load.Service == 0 && in.Load.Waiting > 0
	h.needs = append(h.needs, need{now, h.peak, h.arrivals, h.total, h.crowded})
	if now.Sub(h.began) <= in.Startup {
		h.early += h.arrivals
	}
}

// length is how long a burst is remembered: twice the longest gap that is worth bridging, if a third of them are.
// A burst earns what its queue would cost under Knative: a pod for each target's worth of early requests, for a start and a window.
func (h *burstHistory) length(spec decider.Spec, startup time.Duration) time.Duration {
	first := min(burstTuning.First+time.Duration(burstTuning.FirstStartups)*startup, burstTuning.Longest)
	if len(h.gaps) == 0 {
		return first
	}
	earned := burstTuning.GapCostFactor * h.early / spec.Target / (h.needed + h.pods) * (spec.StableWindow + startup).Seconds()
	worth := max(first, times.Seconds(min(earned, burstTuning.Longest.Seconds())))
	var longest time.Duration
	bridged := 0
	for _, gap := range h.gaps {
		if gap <= worth {
			bridged, longest = bridged+1, max(longest, gap)
		}
	}
	if 3*bridged < len(h.gaps) {
		return 0
	}
	return min(max(2*longest, first), worth)
}

// review works out the pods that all but a small share of the recent requests needed, and when that is forgotten.
func (h *burstHistory) review(spec decider.Spec, startup time.Duration, service float64, now time.Time) {
	length := h.length(spec, startup)
	h.recall = decider.Recall{Over: max(length, spec.StableWindow), Again: len(h.gaps) > 0 && length > 0 && now.Sub(h.last) < 2*decider.Beat}
	h.needs = h.since(now.Add(-burstTuning.Longest))
	needs := slices.Clone(h.since(now.Add(-h.recall.Over)))
	if len(needs) == 0 {
		return
	}
	left := (h.total - needs[0].before) * burstTuning.UnservedShare
	slices.SortStableFunc(needs, func(a, b need) int { return cmp.Compare(b.pods(spec, service), a.pods(spec, service)) })
	for _, n := range needs {
		pods := n.pods(spec, service)
		if pods < h.recall.Pods {
			break
		}
		h.recall.Until = times.Later(h.recall.Until, n.at.Add(h.recall.Over))
		if left -= n.arrivals; left < 0 {
			h.recall.Pods = pods
		}
	}
}

// remembers reports whether any burst still counts.
func (h *burstHistory) remembers() bool { return h.recall.Again || !h.recall.Until.IsZero() }

func (h *burstHistory) since(from time.Time) []need {
	i, _ := slices.BinarySearchFunc(h.needs, from, func(n need, from time.Time) int { return n.at.Compare(from) })
	return h.needs[i:]
}

// fullPods serve a load with no slot to spare. A request needs one, however short it is.
func fullPods(spec decider.Spec, load float64) float64 { return max(1, math.Ceil(load/spec.Capacity)) }
