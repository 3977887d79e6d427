package main

import (
	"context"
	"fmt"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

// slots is the container concurrency. It is low, so that counts keep changing.
const slots = 4

var objective = decider.Objective{Percentile: 99, Within: time.Second}

// owner stands in for the reconciler: it carries each decision out, and its pods are ready at once.
type owner struct {
	size   size
	scaler *multiscaler.Multiscaler
	spec   decider.Spec
	counts []int32
	// changed has room for two notices of every revision.
	changed chan collector.Key
}

func newOwner(s size, now time.Time) *owner {
	keys := s.keys()
	o := &owner{size: s, counts: make([]int32, len(keys)), changed: make(chan collector.Key, 2*len(keys))}
	o.spec = settings.Resolve(settings.Cluster{}, settings.Annotations{}, slots).Spec
	o.spec.InitialScale = 0
	if s.Objectives {
		o.spec.Objective, o.spec.BurstCapacity, o.spec.UpTolerance, o.spec.DownTolerance = objective, -1, 0, 0
	}
	o.scaler = multiscaler.New(func(key collector.Key) { o.changed <- key })
	var names []string
	for i := range activators {
		names = append(names, activator(i))
	}
	o.scaler.Expect(names, now)
	for _, key := range keys {
		o.carryOut(key, now)
	}
	return o
}

func (o *owner) carryOut(key collector.Key, now time.Time) {
	n := number(key)
	target := multiscaler.Target{UID: key.Name, Spec: o.spec, Count: o.counts[n], Ready: o.counts[n], Established: true}
	// Of the revisions that get no request, one in ten rests at min-scale.
	if n >= o.size.Active+sleepers && n%10 == 0 {
		target.Spec.MinScale = 1
	}
	if count := o.scaler.Track(key, target, now).Count; count != target.Count {
		o.counts[n], target.Count = count, count
		o.scaler.Track(key, target, now)
		target.Ready = count
		o.scaler.Track(key, target, now)
	}
}

func (o *owner) run(ctx context.Context) {
	for {
		select {
		case key := <-o.changed:
			o.carryOut(key, time.Now())
		case <-ctx.Done():
			return
		}
	}
}

// warmUp plays traffic on a virtual clock, from a time in the past until it has caught up with the real one.
// One regular batch a beat fills the windows just as well, in half the time.
func (o *owner) warmUp(t *traffic) error {
	const perBeat = int(decider.Beat / tick)
	for began := time.Now(); t.now.Before(time.Now()); {
		if time.Since(began) > longestWarmUp {
			return fmt.Errorf("the warm-up has not caught up in %v; the machine may be too busy", longestWarmUp)
		}
		t.step()
		for i, meter := range t.meters {
			if t.ticks%perBeat == i*perBeat/activators {
				o.scaler.Receive(meter.Regular(t.now), t.now)
			} else if batch, ok := meter.Urgent(t.now); ok {
				o.scaler.Receive(batch, t.now)
			}
		}
		if t.ticks%perBeat == 0 {
			o.scaler.Beat(t.now)
		}
		for len(o.changed) > 0 {
			o.carryOut(<-o.changed, t.now)
		}
	}
	return nil
}
