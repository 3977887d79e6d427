package multiscaler

import (
	"runtime"
	"time"
)

// stride is how many revisions a beat takes on before it lets reports in. That is well under a millisecond.
const stride = 64

// beat is all that a revision needs to make up for one.
type beat struct {
	at     time.Time
	absent absence
}

// Beat decides every revision, or leaves one that rests to catch up later. It is due every decider.Beat.
func (m *Multiscaler) Beat(now time.Time) {
	m.beating.Lock()
	defer m.beating.Unlock()
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	m.sources.prune(now)
	next := beat{now, m.sources.absent(now)}
	if !next.absent.equal(m.lastBeat.absent) {
		done := 0
		for _, r := range m.revisions {
			m.rouse(r)
			done++
			m.giveWay(done)
		}
	}

	due := m.awake
	m.lastBeat, m.awake = next, make([]*revision, 0, len(due))
	for i, r := range due {
		if r.state == awake {
			m.beat(r)
		}
		m.giveWay(i + 1)
	}
	m.share(m.now) // Other calls may have moved the time on while the beat gave way.
}

func (m *Multiscaler) beat(r *revision) {
	// A report may have come since the beat began, and a revision's time must not run backwards.
	now, before := later(m.lastBeat.at, r.watched), r.status.Count
	r.age(now)
	m.decide(r, r.decider.Beat, now)
	if absent := m.sources.absent(now); r.status.Count == before && r.mayRest(absent) && absent.equal(m.lastBeat.absent) {
		r.rest()
	} else {
		m.awake = append(m.awake, r)
	}
}

// giveWay lets go of the lock after each stride.
func (m *Multiscaler) giveWay(done int) {
	if done%stride != 0 {
		return
	}
	m.unlockAndNotify()
	if done%(4*stride) == 0 {
		time.Sleep(100 * time.Microsecond) // With one thread, Go looks at the network only when idle, or every 10 ms.
	} else {
		runtime.Gosched() // Or this goroutine would have the lock again before the one that it woke.
	}
	m.mu.Lock()
}
