package report

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/swell/swell/autoscaler/simulator"
)

// These bound a run's part of the page: about 3 MB with reasons of the usual length.
const (
	mostChanges   = 20_000
	longestReason = 500
)

// change carries the count before it, since its predecessor may be left out.
type change struct {
	At     float64 `json:"at"`
	From   int32   `json:"from"`
	To     int32   `json:"to"`
	Reason string  `json:"reason"`
}

func shownChanges(timeline []simulator.Change) []change {
	changes := []change{}
	for _, i := range thin(timeline) {
		c := timeline[i]
		changes = append(changes, change{At: c.Seconds, From: timeline[max(i-1, 0)].Replicas, To: c.Replicas, Reason: shorten(c.Reason)})
	}
	return changes
}

// longHash matches the names of services in anonymized traces.
var longHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{20,}\b`)

func shorten(reason string) string {
	reason = longHash.ReplaceAllString(reason, "${1}…")
	if start := fmt.Sprintf("%.*s", longestReason, reason); len(start) < len(reason) {
		return start + "…"
	}
	return reason
}

// thin returns the indexes of at most mostChanges changes. It thins each slice of time by itself, so a quiet time loses none.
func thin(timeline []simulator.Change) []int {
	if len(timeline) <= mostChanges {
		return indexes(0, len(timeline))
	}
	const perSlice, timeSlices = 4, (mostChanges - 1) / 4
	end := timeline[len(timeline)-1].Seconds
	slice := func(i int) int {
		if timeline[i].Seconds >= end {
			return timeSlices - 1
		}
		return min(int(timeline[i].Seconds/end*timeSlices), timeSlices-1)
	}
	kept := []int{0}
	for from, to := 1, 1; from < len(timeline); from = to {
		for to < len(timeline) && slice(to) == slice(from) {
			to++
		}
		if to-from <= perSlice {
			kept = append(kept, indexes(from, to)...)
		} else {
			kept = append(kept, outline(timeline, from, to)...)
		}
	}
	return kept
}

// outline picks the lowest, the highest, the largest and the last of some changes, which keeps the line's shape.
func outline(timeline []simulator.Change, from, to int) []int {
	size := func(i int) int32 {
		step := timeline[i].Replicas - timeline[i-1].Replicas
		return max(step, -step)
	}
	lowest, highest, largest := from, from, from
	for i := from; i < to; i++ {
		if timeline[i].Replicas < timeline[lowest].Replicas {
			lowest = i
		}
		if timeline[i].Replicas > timeline[highest].Replicas {
			highest = i
		}
		if size(i) > size(largest) {
			largest = i
		}
	}
	picked := []int{lowest, highest, largest, to - 1}
	slices.Sort(picked)
	return slices.Compact(picked)
}

func indexes(from, to int) []int {
	all := make([]int, to-from)
	for i := range all {
		all[i] = from + i
	}
	return all
}
