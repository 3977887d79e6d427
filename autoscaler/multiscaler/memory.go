package multiscaler

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

const (
	// unserved is the share of recent requests whose need is not provided for.
	unserved = 0.02
	// A burst is remembered for firstMemory and memoryStarts starts of a pod, unless the gaps between bursts say otherwise.
	firstMemory   = time.Minute
	memoryStarts  = 20
	longestMemory = time.Hour
	// keptGaps is how many gaps are known, and olderBursts the weight that the earlier bursts keep when one begins.
	keptGaps    = 8
	olderBursts = 0.8
	// stretch lets the longest gap cost more than a burst earns, since most gaps are far shorter.
	stretch = 2
)

// memory is the adaptive policy's: the bursts of load that the windows could not have foreseen, and the gaps between them.
type memory struct {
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
	// crowded says that pods had over twice their capacity in this burst, which may have slowed its requests.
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

// note follows each report, and takes the arrivals since the one before.
func (m *memory) note(in decider.Input, arrivals float64) {
	spec, now := in.Spec, in.Now
	m.peak, m.arrivals = max(m.peak, in.Load.Offered), m.arrivals+arrivals
	passed := now.Sub(m.noted)
	if passed < collector.Interval*9/10 {
		return
	}
	lag := spec.StableWindow.Seconds() / 2 // That of the stable window's average.
	m.usual *= math.Exp(-passed.Seconds() / lag)
	if m.arrivals > 0 {
		if m.unforeseen(spec, now) {
			m.remember(in)
		}
		m.arrived = now
	}
	m.usual -= m.peak * math.Expm1(-min(passed, collector.Interval).Seconds()/lag)
	m.noted, m.total, m.peak, m.arrivals = now, m.total+m.arrivals, 0, 0
}

// unforeseen reports whether this second needed more pods than the usual load has, and not by chance.
func (m *memory) unforeseen(spec decider.Spec, now time.Time) bool {
	if now.Sub(m.arrived) > spec.StableWindow {
		return true
	}
	needed, provided := fullPods(spec, m.peak), max(1, math.Ceil(m.usual/spec.Target))
	return needed >= 2*provided || needed > provided && collector.Surges(m.peak, m.usual)
}

func (m *memory) remember(in decider.Input) {
	spec, now := in.Spec, in.Now
	if gap := now.Sub(m.last); gap > spec.StableWindow/2 {
		if !m.last.IsZero() {
			m.gaps = append(m.gaps[max(0, len(m.gaps)-keptGaps+1):], gap)
		}
		m.early, m.needed = m.early*olderBursts, (m.needed+m.pods)*olderBursts
		m.began, m.pods, m.crowded = now, 0, false
	}
	m.last, m.pods = now, max(m.pods, fullPods(spec, m.peak))
	m.crowded = m.crowded || in.Load.Running > 2*float64(max(in.Ready, 1))*spec.Capacity
	m.needs = append(m.needs, need{now, m.peak, m.arrivals, m.total, m.crowded})
	if now.Sub(m.began) <= in.Startup {
		m.early += m.arrivals
	}
}

// length is how long a burst is remembered: twice the longest gap that is worth bridging, if a third of them are.
// A burst earns what its queue would cost under Knative: a pod for each target's worth of early requests, for a start and a window.
func (m *memory) length(spec decider.Spec, startup time.Duration) time.Duration {
	first := min(firstMemory+memoryStarts*startup, longestMemory)
	if len(m.gaps) == 0 {
		return first
	}
	earned := stretch * m.early / spec.Target / (m.needed + m.pods) * (spec.StableWindow + startup).Seconds()
	worth := max(first, seconds(min(earned, longestMemory.Seconds())))
	var longest time.Duration
	bridged := 0
	for _, gap := range m.gaps {
		if gap <= worth {
			bridged, longest = bridged+1, max(longest, gap)
		}
	}
	if 3*bridged < len(m.gaps) {
		return 0
	}
	return min(max(2*longest, first), worth)
}

// review works the recall out anew. Once a beat is enough.
func (m *memory) review(spec decider.Spec, startup time.Duration, service float64, now time.Time) {
	length := m.length(spec, startup)
	m.recall = decider.Recall{Over: max(length, spec.StableWindow), Again: len(m.gaps) > 0 && length > 0 && now.Sub(m.last) < 2*decider.Beat}
	m.needs = m.since(now.Add(-longestMemory))
	needs := slices.Clone(m.since(now.Add(-m.recall.Over)))
	if len(needs) == 0 {
		return
	}
	left := (m.total - needs[0].before) * unserved
	slices.SortStableFunc(needs, func(a, b need) int { return cmp.Compare(b.pods(spec, service), a.pods(spec, service)) })
	for _, n := range needs {
		pods := n.pods(spec, service)
		if pods < m.recall.Pods {
			break
		}
		m.recall.Until = later(m.recall.Until, n.at.Add(m.recall.Over))
		if left -= n.arrivals; left < 0 {
			m.recall.Pods = pods
		}
	}
}

func (m *memory) since(from time.Time) []need {
	i, _ := slices.BinarySearchFunc(m.needs, from, func(n need, from time.Time) int { return n.at.Compare(from) })
	return m.needs[i:]
}

// fullPods serve a load with no slot to spare. A request needs one, however short it is.
func fullPods(spec decider.Spec, load float64) float64 { return max(1, math.Ceil(load/spec.Capacity)) }

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
