package activator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/bus"
	"github.com/swell/swell/test/wait"
)

// activatorGroup is several activators of one revision, on a real NATS server.
type activatorGroup struct {
	rigs   []*rig
	server *bus.Embedded
	names  []string
}

func newActivatorGroup(t *testing.T, size int) *activatorGroup {
	server, err := bus.StartEmbedded()
	check(t, err)
	t.Cleanup(server.Close)
	c := &activatorGroup{server: server}
	for i := range size {
		r, name := newRig(t, Revision{}), fmt.Sprint("activator-", i)
		link, err := server.Connect(bus.Options{Name: name, Logger: zap.NewNop().Sugar()})
		check(t, err)
		t.Cleanup(link.Close)
		announce, err := link.ShareClaims(t.Context(), r.Hear)
		check(t, err)
		r.Join(Link{IP: name, Announce: announce})
		c.rigs, c.names = append(c.rigs, r), append(c.names, name)
	}
	return c
}

func (c *activatorGroup) set(concurrency int, pods ...*testPod) {
	for _, r := range c.rigs {
		r.set(Revision{Concurrency: concurrency, Pods: readyPods(pods...), Activators: c.names})
	}
	for _, r := range c.rigs {
		r.awaitUsable(len(pods))
	}
}

// counted is pods that note their requests, and any beyond their concurrency.
type counted struct {
	pods    []*testPod
	running []atomic.Int32
	over    atomic.Int32
}

func newCounted(t *testing.T, pods, concurrency int, app func(pod int) http.HandlerFunc) *counted {
	c := &counted{running: make([]atomic.Int32, pods)}
	for i := range pods {
		c.pods = append(c.pods, newPod(t, func(w http.ResponseWriter, r *http.Request) {
			if int(c.running[i].Add(1)) > concurrency {
				c.over.Add(1)
			}
			defer c.running[i].Add(-1)
			app(i)(w, r)
		}))
	}
	return c
}

func TestTheNextRequestRunsOnTheNewPodThroughEitherActivator(t *testing.T) {
	for holder := range 2 {
		for first := range 2 {
			c, release := newActivatorGroup(t, 2), make(chan struct{})
			pods := newCounted(t, 2, 1, func(i int) http.HandlerFunc { return named(fmt.Sprint(i), release) })
			// Either may have the lower address, and so be either activator's own.
			slices.SortFunc(pods.pods, func(a, b *testPod) int { return cmp.Compare(a.address, b.address) })
			c.set(1, pods.pods[first])
			long := c.rigs[holder].get("/hold")
			c.rigs[holder].awaitLoad(1, 0)
			c.set(1, pods.pods...)
			for i := range 6 {
				c.rigs[i%2].expect(c.rigs[i%2].get("/"), http.StatusOK, "")
			}
			close(release)
			if c.rigs[holder].expect(long, http.StatusOK, ""); pods.over.Load() > 0 {
				t.Errorf("held by %d on pod %d: %d requests went to the busy pod", holder, first, pods.over.Load())
			}
		}
	}
}

func TestEverySlotIsUsedOnceWhereverTheRequestsArrive(t *testing.T) {
	for activators := 1; activators <= 4; activators++ {
		for pods := 1; pods <= 7; pods++ {
			t.Run(fmt.Sprint(pods, " pods behind ", activators), func(t *testing.T) {
				c, release, concurrency := newActivatorGroup(t, activators), make(chan struct{}), 1+pods%2*(activators%3)
				all := newCounted(t, pods, concurrency, func(int) http.HandlerFunc { return named("a", release) })
				c.set(concurrency, all.pods...)
				var answers []<-chan answer
				saturate := func(through ...*rig) {
					for i := range 2 * pods * concurrency {
						answers = append(answers, through[i%len(through)].get("/hold"))
					}
					wait.For(t, "every slot is in use", func() bool {
						busy := 0
						for i := range all.running {
							busy += int(all.running[i].Load())
						}
						return busy >= pods*concurrency
					})
				}
				saturate(c.rigs[0])
				saturate(c.rigs...)
				close(release)
				for _, a := range answers {
					c.rigs[0].expect(a, http.StatusOK, "a")
				}
				if over := all.over.Load(); over > 0 {
					t.Errorf("%d requests went to a pod that was full", over)
				}
			})
		}
	}
}

func TestABusyActivatorStarvesNoOther(t *testing.T) {
	c := newActivatorGroup(t, 3)
	pods := newCounted(t, 1, 1, func(int) http.HandlerFunc { return named("a", nil) })
	c.set(1, pods.pods...)
	var (
		done    atomic.Bool
		clients sync.WaitGroup
	)
	for range 8 {
		clients.Go(func() {
			for !done.Load() {
				<-c.rigs[2].get("/")
			}
		})
	}
	for i := range 10 {
		c.rigs[i%2].expect(c.rigs[i%2].get("/"), http.StatusOK, "a")
	}
	done.Store(true)
	if clients.Wait(); pods.over.Load() > 0 {
		t.Errorf("%d requests went to a pod that was full", pods.over.Load())
	}
}

func TestWithoutAnAnswerTheSharesAreFixed(t *testing.T) {
	for name, cut := range map[string]func(*activatorGroup){
		"NATS is down":               func(c *activatorGroup) { c.server.Close() },
		"one activator is Knative's": func(c *activatorGroup) { c.names = append(c.names, "stock") },
	} {
		t.Run(name, func(t *testing.T) {
			c, release := newActivatorGroup(t, 2), make(chan struct{})
			defer close(release)
			cut(c)
			pods := newCounted(t, 1, 1, func(int) http.HandlerFunc { return named("a", release) })
			c.set(1, pods.pods...)
			for _, r := range c.rigs {
				r.expect(r.get("/"), http.StatusOK, "a")
			}
			c.set(len(c.names), pods.pods...)
			for range 3 {
				c.rigs[0].get("/hold")
			}
			c.rigs[0].awaitLoad(1, 2)
		})
	}
}

func TestTheRequestsOfAnActivatorThatIsLeavingStillCount(t *testing.T) {
	c, release := newActivatorGroup(t, 2), make(chan struct{})
	pods := newCounted(t, 1, 1, func(int) http.HandlerFunc { return named("a", release) })
	c.set(1, pods.pods...)
	long := c.rigs[1].get("/hold")
	c.rigs[1].awaitLoad(1, 0)
	c.names = c.names[:1]
	c.set(1, pods.pods...)
	next := c.rigs[0].get("/")
	c.rigs[0].awaitLoad(0, 1)
	close(release)
	c.rigs[0].expect(long, http.StatusOK, "a")
	c.rigs[0].expect(next, http.StatusOK, "a")
}

// The activators' own timers must end the negotiation, and give the slot back to its owner.
func TestTheNegotiationEndsWithTheRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		activators := splitPods(traffic{activators: 2, concurrency: 1}, negotiated, []string{"pod"})
		defer joinAll(activators)()
		var announced atomic.Int32
		for _, a := range activators {
			link := *a.link.Load()
			a.Join(Link{IP: link.IP, Announce: func(claims collector.Claims) bool { announced.Add(1); return link.Announce(claims) }})
		}
		waits := func(a *Activator) bool {
			p := a.pool(key)
			e := &exchange{Context: t.Context(), revision: p.revision.Load(), began: time.Now()}
			check(t, p.enter(e))
			defer p.leave(e)
			check(t, e.await())
			return time.Since(e.began) > 0
		}
		if !waits(activators[0]) {
			t.Error("the activator that owns no slot got one without asking")
		}
		time.Sleep(5 * time.Second)
		announced.Store(0)
		if time.Sleep(time.Minute); announced.Load() > 0 {
			t.Errorf("an idle revision caused %d messages", announced.Load())
		}
		if waits(activators[1]) {
			t.Error("the slot is not back with its owner")
		}
	})
}
