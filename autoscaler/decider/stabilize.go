package decider

import (
	"sort"
	"time"
)

// longestDelay is how far back recommendations are kept, so that a delay that is raised finds its history.
const longestDelay = time.Hour

type recommendation struct {
	at    time.Time
	count int32
}

// extremes are the recommendations that no later one has matched: the oldest and most extreme first.
type extremes []recommendation

// envelope is the history of both stabilization windows.
type envelope struct {
	lows, highs extremes
}

// stabilize moves the count only if it is outside what the windows allow, and then to the nearest edge.
// If a window holds it back, until is when that lets it move again.
func (e *envelope) stabilize(in Input, current, count int32) (result int32, until time.Time) {
	if in.Spec.Unreachable {
		return count, until
	}
	result = count
	if highs := e.highs.since(in.Now.Add(-in.Spec.DownDelay)); len(highs) > 0 && highs[0].count > count {
		result = holdAt(in.Spec, highs[0].count, current, count)
		until = highs.lastThat(func(n int32) bool { return n >= result }).Add(in.Spec.DownDelay)
	}
	if lows := e.lows.since(in.Now.Add(-in.Spec.UpDelay)); len(lows) > 0 && max(lows[0].count, current) < result {
		result = max(lows[0].count, current)
		until = lows.lastThat(func(n int32) bool { return n <= result }).Add(in.Spec.UpDelay)
	}
	return result, until
}

func (e *envelope) recordLow(in Input, count int32) {
	e.lows.record(in.Now, count, max(in.Spec.UpDelay, longestDelay), func(old int32) bool { return old >= count })
}

func (e *envelope) recordHigh(in Input, count int32) {
	if in.Spec.Unreachable {
		return
	}
	kept := in.Spec.DownDelay
	// Classic would start pods for what a raised delay uncovers.
	if in.Spec.Policy != Classic {
		kept = max(kept, longestDelay)
	}
	e.highs.record(in.Now, count, kept, func(old int32) bool { return old <= count })
}

// low is what the up window remembers of a decision. It leaves the ratio out, so that the delay is waited once.
func (d *Decision) low() int32 {
	return activate(d.Input.Spec, d.counts[StageMemory], d.counts[StageSpare])
}

// high is the same for the down window. Knative remembers what the down ratio left, and so waits the delay again before each step.
func (d *Decision) high() int32 {
	limited := d.counts[StageRatio] > d.counts[StageSpare]
	if d.Input.Spec.Policy == Classic || d.Panicking || !limited {
		return d.counts[StagePanic]
	}
	return d.low()
}

func (x *extremes) record(now time.Time, count int32, kept time.Duration, matched func(old int32) bool) {
	for len(*x) > 0 && matched((*x)[len(*x)-1].count) {
		*x = (*x)[:len(*x)-1]
	}
	*x = append(x.since(now.Add(-kept)), recommendation{now, count})
}

// since leaves out what was recorded at that very instant, so a window of no length holds nothing.
func (x extremes) since(from time.Time) extremes {
	return x[sort.Search(len(x), func(i int) bool { return x[i].at.After(from) }):]
}

// lastThat needs holds to be true of the first count.
func (x extremes) lastThat(holds func(int32) bool) time.Time {
	return x[sort.Search(len(x), func(i int) bool { return !holds(x[i].count) })-1].at
}
