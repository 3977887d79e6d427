package activator

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/collector"
)

var simulatedRequests = flag.Int("requests", 1000, "requests in each simulation of TestWhatSlotSharingGains")

const (
	// offeredLoad is the share of all slots that the requests need. It is Knative's default target utilization.
	offeredLoad = 0.7
	// busLatency is the time from announcing claims until the activators hear them.
	busLatency = time.Millisecond
)

// split is a way to divide a revision's slots between its activators.
type split string

const (
	// wholePods is Knative's way: each activator gets some pods to itself. With too few pods, several use the same one.
	wholePods   split = "whole pods"
	fixedShares split = "fixed shares"
	negotiated  split = "negotiated"
	// oneQueue sends every request to one activator, which is the best that any split can do.
	oneQueue split = "one queue"
)

// traffic has Poisson arrivals and exponential service times.
type traffic struct {
	activators, pods, concurrency int
	service                       time.Duration
	// ingress is how requests are spread: "in turn", "at random", or "80% to one".
	ingress string
}

func (c traffic) pickActivator(request int, random *rand.Rand) int {
	switch {
	case c.ingress == "in turn":
		return request % c.activators
	case c.ingress == "at random":
		return random.IntN(c.activators)
	case random.Float64() < 0.8:
		return 0
	}
	return 1 + random.IntN(c.activators-1)
}

type outcome struct {
	meanWait, p99Wait time.Duration
	// slotUse is the share of all slots that was in use, from the first arrival to the last response.
	slotUse  float64
	messages int
}

// TestWhatSlotSharingGains plays the same requests against each split, on a virtual clock.
// For the figures, run it with -v -requests 10000.
func TestWhatSlotSharingGains(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		traffic
		// gains is false if requests are nearly as short as a message's latency, or if there is one pod, whose queue-proxy is the one queue.
		gains bool
	}{
		{traffic{2, 4, 10, 100 * ms, "in turn"}, true},
		{traffic{2, 4, 10, 100 * ms, "at random"}, true},
		{traffic{2, 10, 1, 100 * ms, "in turn"}, true},
		{traffic{2, 10, 1, 100 * ms, "at random"}, true},
		{traffic{3, 6, 1, time.Second, "at random"}, true},
		{traffic{3, 4, 1, time.Second, "in turn"}, true},
		{traffic{2, 3, 10, 100 * ms, "in turn"}, true},
		{traffic{2, 4, 10, 100 * ms, "80% to one"}, true},
		{traffic{2, 4, 1, 5 * ms, "in turn"}, false},
		{traffic{2, 1, 1, 100 * ms, "in turn"}, false},
	} {
		t.Logf("%d activators, %d pods of %d slots, requests of %v, %s", c.activators, c.pods, c.concurrency, c.service, c.ingress)
		got := map[split]outcome{}
		for _, s := range []split{wholePods, fixedShares, negotiated, oneQueue} {
			synctest.Test(t, func(t *testing.T) { got[s] = simulate(t, c.traffic, s) })
			t.Logf("  %-12s  mean wait %8.2f ms  p99 %8.1f ms  slots in use %2.0f%%  %.2f messages per request", s,
				got[s].meanWait.Seconds()*1e3, got[s].p99Wait.Seconds()*1e3, 100*got[s].slotUse, float64(got[s].messages)/float64(*simulatedRequests))
		}
		if c.gains && got[negotiated].meanWait >= min(got[wholePods].meanWait, got[fixedShares].meanWait) {
			t.Error("negotiating does not shorten the mean wait")
		}
		if got[negotiated].slotUse < 0.95*got[oneQueue].slotUse {
			t.Error("negotiating leaves slots unused")
		}
	}
}

// simulate runs real pools, without HTTP. A request's wait includes any at its pod's queue-proxy.
func simulate(t *testing.T, c traffic, s split) (result outcome) {
	queueProxies := map[string]chan struct{}{}
	var addresses []string
	for i := range c.pods {
		addresses = append(addresses, fmt.Sprint("pod-", i))
		queueProxies[addresses[i]] = make(chan struct{}, c.concurrency)
	}
	activators := splitPods(c, s, addresses)
	if s == negotiated {
		stop := joinAll(activators)
		defer func() { result.messages = stop() }()
	}

	random, began, waits := rand.New(rand.NewPCG(1, 0)), time.Now(), make([]time.Duration, *simulatedRequests)
	slots := float64(c.pods * c.concurrency)
	var (
		requests     sync.WaitGroup
		work, waited time.Duration
	)
	for i := range waits {
		time.Sleep(time.Duration(random.ExpFloat64() * float64(c.service) / (offeredLoad * slots)))
		service := time.Duration(random.ExpFloat64() * float64(c.service))
		work += service
		p := activators[c.pickActivator(i, random)%len(activators)].pool(key)
		requests.Go(func() {
			e := &exchange{Context: t.Context(), pool: p, revision: p.revision.Load(), began: time.Now()}
			if err := p.enter(e); err != nil {
				t.Error(err)
				return
			}
			defer p.leave(e)
			if e.await() == nil {
				queueProxies[e.pod.Address] <- struct{}{}
				waits[i] = time.Since(e.began)
				time.Sleep(service)
				<-queueProxies[e.pod.Address]
			}
		})
	}
	requests.Wait()
	for _, wait := range waits {
		waited += wait
	}
	slices.Sort(waits)
	return outcome{meanWait: waited / time.Duration(len(waits)), p99Wait: waits[len(waits)*99/100], slotUse: work.Seconds() / time.Since(began).Seconds() / slots}
}

// splitPods returns activators that know their part of the pods. They have no bus yet.
func splitPods(c traffic, s split, addresses []string) (activators []*Activator) {
	if s == oneQueue {
		c.activators = 1
	}
	var names []string
	for i := range c.activators {
		names = append(names, fmt.Sprint(i))
	}
	for i, name := range names {
		revision := Revision{Key: key, Concurrency: c.concurrency, Pods: Pods{Ready: addresses}, Activators: names}
		if s == wholePods {
			revision.Activators, revision.Pods.Ready = nil, nil
			for pod := i % c.pods; pod < c.pods; pod += c.activators {
				revision.Pods.Ready = append(revision.Pods.Ready, addresses[pod])
			}
		}
		a := New(Options{Meter: collector.NewMeter(name, time.Now()), Logger: zap.NewNop().Sugar(), Only: &key})
		a.Join(Link{IP: name})
		a.Set(revision)
		activators = append(activators, a)
	}
	return activators
}

// joinAll connects the activators by a bus that keeps the order of messages. stop returns how many were sent.
func joinAll(activators []*Activator) (stop func() int) {
	type message struct {
		claims collector.Claims
		due    time.Time
	}
	bus, sent := make(chan message, 1000), 0
	for i, a := range activators {
		a.Join(Link{IP: fmt.Sprint(i), Announce: func(claims collector.Claims) bool {
			bus <- message{claims, time.Now().Add(busLatency)}
			return true
		}})
	}
	var delivering sync.WaitGroup
	delivering.Go(func() {
		for m := range bus {
			sent++
			time.Sleep(time.Until(m.due))
			for _, a := range activators {
				time.Sleep(time.Microsecond) // Timers that fire at the same instant would run in a random order.
				a.Hear(m.claims)
			}
		}
	})
	return func() int {
		for _, a := range activators {
			a.Remove(key)
		}
		close(bus)
		delivering.Wait()
		return sent
	}
}
