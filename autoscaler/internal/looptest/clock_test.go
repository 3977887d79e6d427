package looptest

import (
	"slices"
	"sort"
	"sync"
	"time"
)

// agenda runs events on synctest's clock. Each has an instant of its own, so the goroutines that one wakes have come to rest before the next.
type agenda struct {
	start time.Time
	// mu is held by each event, and by any other goroutine while it touches the world.
	mu   sync.Mutex
	over bool

	eventsMu sync.Mutex
	// events has the next one last.
	events []event
	timer  *time.Timer
}

type event struct {
	at time.Duration
	do func()
}

func (g *agenda) now() time.Duration { return time.Since(g.start) }

func (g *agenda) locked(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.over {
		do()
	}
}

// after may be called with or without mu.
func (g *agenda) after(delay time.Duration, do func()) {
	g.eventsMu.Lock()
	defer g.eventsMu.Unlock()
	at := g.now() + delay
	i := sort.Search(len(g.events), func(i int) bool { return g.events[i].at <= at })
	if g.events = slices.Insert(g.events, i, event{at, do}); i == len(g.events)-1 {
		g.timer.Reset(max(delay, 1))
	}
}

// step waits for the next event, and runs it.
func (g *agenda) step() {
	<-g.timer.C
	g.eventsMu.Lock()
	last := len(g.events) - 1
	next := g.events[last]
	if g.events = g.events[:last]; last > 0 {
		g.timer.Reset(max(g.events[last-1].at-g.now(), 1))
	}
	g.eventsMu.Unlock()
	g.locked(next.do)
}

// every repeats an event for as long as it returns true.
func (g *agenda) every(period time.Duration, do func() bool) {
	g.after(period, func() {
		if do() {
			g.every(period, do)
		}
	})
}

// alarm is a timer that keeps only the earliest of its times.
type alarm struct {
	at time.Time
}

func (a *alarm) set(l *loop, at time.Time, do func()) {
	if at.IsZero() || !a.at.IsZero() && !at.Before(a.at) {
		return
	}
	a.at = at
	l.after(time.Until(at), func() {
		if a.at.Equal(at) {
			a.at = time.Time{}
			do()
		}
	})
}
