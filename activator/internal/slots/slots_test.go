package slots

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/swell/swell/collector"
)

// world is the activators of one revision, on a bus that keeps the order of messages. Time moves in steps of a millisecond.
type world struct {
	now        time.Time
	activators []*activator
	// messages has all that were ever sent. busDown fails a send, and busSilent loses the message.
	messages           []collector.Claims
	busDown, busSilent bool
}

// activator is a Host whose requests run until finish is called.
type activator struct {
	*Table
	world   *world
	waiting []time.Time
	running []*Pod
	// heard counts the world's messages that it has got.
	heard    int
	nextTick time.Time
}

func newWorld(activators, pods, concurrency int, changes ...func(*Config)) *world {
	w, names := &world{now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}, strings.Split("abcde"[:activators], "")
	for _, name := range names {
		a, config := &activator{world: w}, Config{Concurrency: concurrency, Self: name, Activators: names, HasBus: true}
		for i := range pods {
			config.Usable = append(config.Usable, &Pod{Address: fmt.Sprint(i)})
		}
		for _, change := range changes {
			change(&config)
		}
		a.Table = New(a)
		a.Configure(config, w.now)
		w.activators = append(w.activators, a)
	}
	return w
}

func (a *activator) Demand() Demand {
	demand := Demand{Requests: len(a.waiting) + len(a.running), Waiting: len(a.waiting)}
	if len(a.waiting) > 0 {
		demand.WaitingSince = a.waiting[0]
	}
	return demand
}

func (a *activator) Dispatch(now time.Time) {
	for len(a.waiting) > 0 {
		index, ok := a.Take(now)
		if !ok {
			return
		}
		a.waiting, a.running = a.waiting[1:], append(a.running, a.config.Usable[index])
	}
}

func (a *activator) Announce(claims collector.Claims) bool {
	if w := a.world; !w.busDown && !w.busSilent {
		w.messages = append(w.messages, claims)
	}
	return !a.world.busDown
}

func (a *activator) TickAfter(delay time.Duration) { a.nextTick = a.world.now.Add(delay) }

func (a *activator) arrive(requests int) {
	for range requests {
		a.waiting = append(a.waiting, a.world.now)
		a.Dispatch(a.world.now)
		a.RequestsChanged(a.world.now)
	}
}

func (a *activator) finish(request int) {
	a.running[request].Release()
	a.running = slices.Delete(a.running, request, request+1)
	a.RequestsChanged(a.world.now)
}

// step lets a millisecond pass. Each activator for which hears is true gets the messages that were sent before.
func (w *world) step(hears func() bool) {
	w.now = w.now.Add(time.Millisecond)
	sent := len(w.messages)
	for _, a := range w.activators {
		for ; a.heard < sent && hears(); a.heard++ {
			a.Hear(w.messages[a.heard], w.now)
		}
		if !a.nextTick.IsZero() && !a.nextTick.After(w.now) {
			a.nextTick = time.Time{}
			a.Tick(w.now)
		}
	}
}

func (w *world) pass(d time.Duration) {
	for range d / time.Millisecond {
		w.step(func() bool { return true })
	}
}

func (w *world) expectRunning(t *testing.T, want ...int) {
	t.Helper()
	var got []int
	for _, a := range w.activators {
		got = append(got, len(a.running))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the activators run %v requests, want %v", got, want)
	}
}

func TestActivatorsShareEverySlotOnce(t *testing.T) {
	for pods := 1; pods <= 7; pods++ {
		for activators := 1; activators <= 5; activators++ {
			for _, concurrency := range []int{1, 2, 10} {
				own, fixed := make([]int, pods), make([]int, pods)
				for _, a := range newWorld(activators, pods, concurrency).activators {
					mine := 0
					for i, p := range a.config.Usable {
						own[i], fixed[i], mine = own[i]+p.own, fixed[i]+p.fixed, mine+p.fixed
					}
					if mine == 0 {
						t.Errorf("%d pods of %d: activator %s of %d has no slot", pods, concurrency, a.config.Self, activators)
					}
				}
				for i := range pods {
					if own[i] != concurrency || fixed[i] < concurrency || fixed[i] > concurrency && pods*concurrency >= activators {
						t.Errorf("%d pods of %d, %d activators: pod %d is given %d and %d requests", pods, concurrency, activators, i, own[i], fixed[i])
					}
				}
			}
		}
	}
}

func TestPodsWithFewSlotsAreFilledAndOthersAreBalanced(t *testing.T) {
	for concurrency, want := range map[int][]int{0: {2, 2, 2}, packUpTo: {3, 3, 0}, packUpTo + 1: {2, 2, 2}} {
		a := newWorld(1, 3, concurrency).activators[0]
		a.arrive(6)
		for i, pod := range a.config.Usable {
			if pod.Running() != want[i] {
				t.Errorf("at concurrency %d, pod %d runs %d requests, want %d", concurrency, i, pod.Running(), want[i])
			}
		}
	}
}

func TestHowManyOfFourSlotsOneOfTwoActivatorsGets(t *testing.T) {
	for name, c := range map[string]struct {
		change             func(*Config)
		busDown, busSilent bool
		want               int
	}{
		"the other is idle":      {change: func(*Config) {}, want: 4},
		"there is no bus":        {change: func(c *Config) { c.HasBus = false }, want: 2},
		"the bus is down":        {change: func(*Config) {}, busDown: true, want: 2},
		"the bus loses messages": {change: func(*Config) {}, busSilent: true, want: 2},
		"the other is Knative's": {change: func(c *Config) { c.HasBus = c.Self == "a" }, want: 2},
		"behind a Service":       {change: func(c *Config) { c.Usable, c.BehindService = c.Usable[:1], 4 }, want: 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(2, 4, 1, c.change)
			w.busDown, w.busSilent = c.busDown, c.busSilent
			w.activators[0].arrive(10)
			w.pass(2 * answerTimeout)
			w.expectRunning(t, c.want, 0)
		})
	}
}

func TestAFreedSlotGoesToTheActivatorThatHasWaitedLongest(t *testing.T) {
	w := newWorld(2, 1, 1)
	borrower, owner := w.activators[0], w.activators[1]
	owner.arrive(1)
	borrower.arrive(1)
	w.pass(2 * seniority)
	owner.arrive(1)
	owner.finish(0)
	w.pass(urgentInterval)
	w.expectRunning(t, 1, 0)
}

func TestARequestOnAPodThatIsUnusableHereStillTakesItsSlot(t *testing.T) {
	w := newWorld(2, 1, 1)
	borrower, owner := w.activators[0], w.activators[1]
	owner.arrive(1)
	config := owner.config
	config.Usable, config.Unusable = nil, config.Usable
	owner.Configure(config, w.now)
	borrower.arrive(1)
	w.pass(2 * claimsLifetime)
	w.expectRunning(t, 0, 1)
	owner.finish(0)
	w.pass(regularInterval + urgentInterval)
	w.expectRunning(t, 1, 0)
}

// Requests come and go at random, and each activator hears the messages with its own random delay.
func TestNoSlotIsUsedTwiceNoneStaysFreeAndTheNegotiationEnds(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		pods, concurrency := 1+random.IntN(5), 1+random.IntN(5)
		w := newWorld(2+random.IntN(3), pods, concurrency)
		pick := func() *activator { return w.activators[random.IntN(len(w.activators))] }
		count := func() (running, waiting int) {
			for i := range pods {
				onPod := 0
				for _, a := range w.activators {
					onPod += a.config.Usable[i].Running()
				}
				if running += onPod; onPod > concurrency {
					t.Fatalf("seed %d: pod %d runs %d requests in %d slots", seed, i, onPod, concurrency)
				}
			}
			for _, a := range w.activators {
				waiting += len(a.waiting)
			}
			return running, waiting
		}

		for range 1000 {
			if random.IntN(20) == 0 {
				pick().arrive(1 + random.IntN(4))
			}
			if a := pick(); len(a.running) > 0 && random.IntN(4) == 0 {
				a.finish(random.IntN(len(a.running)))
			}
			w.step(func() bool { return random.IntN(3) > 0 })
			count()
		}
		for running, waiting := count(); running+waiting > 0; running, waiting = count() {
			w.pass(5 * urgentInterval)
			if running, waiting := count(); waiting > 0 && running < pods*concurrency {
				t.Fatalf("seed %d: %d requests wait while %d of %d slots are in use", seed, waiting, running, pods*concurrency)
			}
			for _, a := range w.activators {
				for range len(a.running) {
					a.finish(0)
				}
			}
		}

		w.pass(quietAfter + 3*regularInterval)
		for _, a := range w.activators {
			if a.active(w.now) || !a.nextTick.IsZero() || slices.ContainsFunc(a.config.Usable, func(p *Pod) bool { return p.limit != p.own }) {
				t.Fatalf("seed %d: activator %s is not idle at its own share", seed, a.config.Self)
			}
		}
	}
}
