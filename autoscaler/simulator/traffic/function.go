package traffic

import (
	"cmp"
	"crypto/sha256"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// function is known only by its calls a minute.
type function struct {
	name    string
	line    int
	minutes []busyMinute
}

type busyMinute struct {
	index, calls int
}

// requests makes up arrivals and durations. They depend on nothing but the function and its run times.
func (f *function) requests(times runTimes) iter.Seq[Request] {
	return func(yield func(Request) bool) {
		random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(f.name))))
		slices.SortFunc(f.minutes, func(a, b busyMinute) int { return cmp.Compare(a.index, b.index) })
		for _, minute := range f.minutes {
			for range minute.calls {
				arrival := time.Duration(minute.index)*time.Minute + time.Duration(random.Int64N(int64(time.Minute)))
				if !yield(Request{Arrival: arrival, Duration: times.at(100 * random.Float64())}) {
					return
				}
			}
		}
	}
}

// runTimes rise from percentile 0 to 100.
type runTimes []percentile

type percentile struct {
	rank     float64
	duration time.Duration
}

// at interpolates on a logarithmic scale: a straight line up to a rare maximum would overstate the mean.
func (r runTimes) at(rank float64) time.Duration {
	i := 1
	for r[i].rank < rank {
		i++
	}
	low, high := float64(r[i-1].duration), float64(r[i].duration)
	part := (rank - r[i-1].rank) / (r[i].rank - r[i-1].rank)
	if low == 0 {
		return time.Duration(part * high).Round(time.Microsecond)
	}
	return time.Duration(low * math.Pow(high/low, part)).Round(time.Microsecond)
}
