package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	"knative.dev/serving/pkg/apis/autoscaling"
)

const (
	// A revision is made each birth, and deleted after its lifetime.
	birth, lifetime = time.Second, 80 * time.Second
	// briefLoad leaves a revision the time to reach zero, with Knative's grace period.
	briefLoad   = 15 * time.Second
	sampleEvery = 10 * time.Second
	// flatGrowth is how much a series may grow from the second third of the run to the last. The first is for caches to fill.
	flatGrowth = 0.05
	// rightShare of the revisions must have been scaled as they should, or the run shows nothing.
	rightShare = 0.9
)

// series is the samples of one figure.
type series struct {
	Samples []float64 `json:"samples"`
	// Middle and Last are the medians of those thirds.
	Middle float64 `json:"middle"`
	Last   float64 `json:"last"`
	Flat   bool    `json:"flat"`
}

type churned struct {
	Seconds float64 `json:"seconds"`
	Deleted int64   `json:"deleted"`
	// Scaled is how many of those got their pods, and were at zero again if their load ended.
	Scaled int64              `json:"scaled"`
	Series map[string]*series `json:"series"`
}

// churn creates, loads and deletes revisions under Swell, beside those at zero.
func churn(ctx context.Context, c *cluster) error {
	log.Printf("Creating and deleting a revision every %s for %s", birth, *churnFor)
	result := churned{Seconds: churnFor.Seconds(), Series: map[string]*series{}}
	if err := withScaler(ctx, c, "swell", func(s *scaler) error {
		if err := enableProfiles(ctx, c, s); err != nil {
			return err
		}
		var deleted, scaled atomic.Int64
		// The lives that are under way at the end are cut short, and not counted.
		lives, end := context.WithCancel(ctx)
		defer end()
		group, lives := errgroup.WithContext(lives)
		group.Go(func() error {
			defer end()
			return result.sample(lives, s)
		})
		for number := 0; pause(lives, birth); number++ {
			group.Go(func() error {
				right, err := live(lives, c, number)
				if lives.Err() != nil {
					return nil //nolint:nilerr // It was cut short.
				}
				if deleted.Add(1); right {
					scaled.Add(1)
				}
				return err
			})
		}
		err := group.Wait()
		result.Deleted, result.Scaled = deleted.Load(), scaled.Load()
		return err
	}); err != nil {
		return err
	}
	verdict := result.judge()
	return errors.Join(save(map[string]churned{"churn": result}), verdict)
}

func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// live is one revision's life. Of every four, two go while they are loaded, and two at zero.
func live(ctx context.Context, c *cluster, number int) (right bool, err error) {
	r := newActive("churn", number, map[string]string{autoscaling.WindowAnnotationKey: "10s"})
	if _, err := c.add(ctx, r, 1); err != nil {
		return false, err
	}
	r.loaded.Store(true)
	pause(ctx, briefLoad)
	grown := len(r.serving.Load().pods)
	last := r.wanted
	if number%4 < 2 {
		r.loaded.Store(false)
		last = 0
	}
	pause(ctx, lifetime-briefLoad)
	left := len(r.serving.Load().pods)
	if right = grown >= r.wanted && left == last; !right && ctx.Err() == nil {
		log.Printf("%s had %d pods and then %d: want at least %d and then %d", r.key, grown, left, r.wanted, last)
	}
	return right, c.remove(ctx, r)
}

// sample takes the heap after a garbage collection. NATS offers none, so there it is the resident memory.
func (c *churned) sample(ctx context.Context, s *scaler) error {
	progress := rate.Sometimes{Interval: time.Minute}
	for began := time.Now(); time.Since(began) < *churnFor && pause(ctx, sampleEvery); {
		usages, err := s.usages()
		if err != nil {
			return err
		}
		now := map[string]int64{}
		for i, p := range s.processes {
			if !p.profiled() {
				now[p.name+"ResidentBytes"] = int64(usages[i].resident)
				continue
			}
			// It takes two collections to empty the pools.
			kept := keepProfile(ctx, p, time.Since(began))
			heap, first := p.number(ctx, "heap?gc=1&debug=1", heapAlloc)
			count, second := p.number(ctx, "goroutine?debug=1", goroutines)
			if err := errors.Join(kept, first, second); err != nil {
				return err
			}
			now[p.name+"HeapBytes"], now[p.name+"Goroutines"] = int64(heap), int64(count)
		}
		for name, value := range now {
			if c.Series[name] == nil {
				c.Series[name] = &series{}
			}
			c.Series[name].Samples = append(c.Series[name].Samples, float64(value))
		}
		progress.Do(func() { log.Print(now) })
	}
	return nil
}

// keepProfile leaves the heap of the middle of the run and of its end, whose difference shows what grows.
func keepProfile(ctx context.Context, p *process, elapsed time.Duration) error {
	if elapsed < *churnFor/2 {
		return p.saveProfile(ctx, "heap?gc=1", "churn-middle")
	}
	return p.saveProfile(ctx, "heap?gc=1", "churn-end")
}

func (c *churned) judge() error {
	var errs []error
	fmt.Printf("%d revisions created and deleted in %s, %d of them scaled as they should\n", c.Deleted, *churnFor, c.Scaled)
	fmt.Printf("%-24s %14s %14s %8s  %s\n", "median of the", "second third", "last third", "growth", "flat")
	for _, name := range slices.Sorted(maps.Keys(c.Series)) {
		s := c.Series[name]
		third := len(s.Samples) / 3
		if third == 0 {
			return fmt.Errorf("%s has only %d samples", name, len(s.Samples))
		}
		s.Middle, s.Last = median(s.Samples[third:2*third]), median(s.Samples[2*third:])
		growth := s.Last/s.Middle - 1
		if s.Flat = growth <= flatGrowth; !s.Flat {
			errs = append(errs, fmt.Errorf("%s grew by %.1f%%: want at most %g%%", name, 100*growth, 100*flatGrowth))
		}
		fmt.Printf("%-24s %14.0f %14.0f %+7.1f%%  %t\n", name, s.Middle, s.Last, 100*growth, s.Flat)
	}
	if c.Deleted == 0 || float64(c.Scaled) < rightShare*float64(c.Deleted) {
		errs = append(errs, fmt.Errorf("only %d of %d revisions were scaled as they should", c.Scaled, c.Deleted))
	}
	return errors.Join(errs...)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
