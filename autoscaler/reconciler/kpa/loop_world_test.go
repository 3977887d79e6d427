package kpa

import (
	"fmt"
	globalrand "math/rand"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"knative.dev/pkg/hash"
	"knative.dev/serving/pkg/autoscaler/bucket"
)

const (
	// Requests arrive for loopLength, and faults begin within it. Those that still wait then have drainLimit.
	loopLength, drainLimit = 2 * time.Minute, 15 * time.Minute
	milli                  = time.Millisecond
)

// dice draws what a seed decides.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)))
}

// fork is for a goroutine, whose draws must not depend on which of two runs first.
func (d dice) fork() dice { return dice{rand.New(rand.NewPCG(d.Uint64(), 0))} }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// loop is the world of one seed.
type loop struct {
	dice
	agenda

	configMap   map[string]string
	clusterPace float64
	buckets     *hash.BucketSet
	leases      map[string]*loopLease
	revisions   []*loopRevision
	// ready names the activators that the API server shows as ready, and version counts its changes of any kind.
	ready   []string
	version int

	autoscalers []*loopAutoscaler
	activators  []*loopActivator
	collector   *loopCollector
	names       int
	troubles

	rises  []rise
	story  []string
	counts map[string]int
	broken string
}

func runLoop(t *testing.T, seed uint64) (l *loop) {
	globalrand.Seed(int64(seed)) //nolint:staticcheck // Nothing else seeds client-go's jitter.
	synctest.Test(t, func(*testing.T) {
		l = &loop{
			dice: dice{rand.New(rand.NewPCG(seed, 0))}, agenda: agenda{start: time.Now(), tick: time.NewTimer(time.Hour)},
			leases: map[string]*loopLease{}, counts: map[string]int{"seeds": 1},
		}
		for l.locked(l.begin); !l.over; {
			l.step()
		}
		time.Sleep(time.Minute) // The elections end.
	})
	return l
}

func (l *loop) begin() {
	l.clusterPace = oneOf(l.dice, 0, 0, 0.3, 1, 4)
	l.configMap = map[string]string{
		"cluster-scale-up-replicas-per-second": fmt.Sprint(l.clusterPace),
		"scale-to-zero-grace-period":           oneOf(l.dice, "1s", "6s", "10s"),
	}
	l.buckets = bucket.AutoscalerBucketSet(oneOf[uint32](l.dice, 1, 1, 2, 3))
	for _, name := range l.buckets.BucketList() {
		l.leases[name] = &loopLease{}
	}
	l.tell("%d buckets, %v", len(l.leases), l.configMap)
	for range 2 + l.IntN(2) {
		l.addRevision()
	}
	for range 2 + l.IntN(2) {
		l.startActivator(l.newName("activator"))
	}
	for range 1 + l.IntN(3) {
		l.startAutoscaler(l.newName("autoscaler"))
	}
	l.startCollector()
	l.planFaults()
	l.every(500*milli, func() bool {
		if l.checkWaiting(); l.broken != "" || l.now() >= loopLength && l.drained() {
			l.finish()
		}
		return true
	})
}

func (l *loop) finish() {
	l.counts["simulated seconds"], l.over = int(l.now().Seconds()), true
	for _, a := range l.autoscalers {
		a.kill()
	}
}

func (l *loop) newName(kind string) string {
	l.names++
	return fmt.Sprint(kind, "-", l.names)
}

func (l *loop) tell(format string, args ...any) {
	if l.broken == "" {
		l.story = append(l.story, fmt.Sprintf("%8.3fs ", l.now().Seconds())+fmt.Sprintf(format, args...))
	}
}

// fail ends the story.
func (l *loop) fail(format string, args ...any) {
	if l.tell(format, args...); l.broken == "" {
		l.broken = fmt.Sprintf(format, args...)
	}
}

func (l *loop) countIf(reached bool, what string) {
	if reached {
		l.counts[what]++
	}
}
