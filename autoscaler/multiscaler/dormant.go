package multiscaler

import (
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/internal/times"
)

// state says whether ticks decide a revision.
type state uint8

const (
	awake state = iota
	// A dormant revision costs no time. Ticks would find nothing new in it until its deadline,
	// a report or a target for it, or a change in which sources are absent.
	dormant
	forgotten
)

// alarm wakes a dormant revision at its deadline.
type alarm struct {
	revision *revision
	at       time.Time
}

// sleepOrStayAwake lets a revision go dormant after a tick, if the clock alone changes nothing by the next tick.
// checked is the deadline that the tick found beside those of the estimator and the decider.
func (m *Multiscaler) sleepOrStayAwake(r *revision, checked, now time.Time) {
	deadline := times.Sooner(checked, times.Sooner(r.estimate.Deadline(now), r.decider.Deadline()))
	if !deadline.IsZero() && deadline.Sub(now) <= decider.Beat || !m.sources.Absent(now).Equal(m.lastTick.absent) {
		m.awake = append(m.awake, r)
		return
	}
	r.state = dormant
	r.estimate.Compact()
	if !deadline.IsZero() {
		m.alarms = append(m.alarms, alarm{r, deadline})
	}
}

// ringAlarms wakes the revisions whose deadline has come, and drops the alarms of all that are no longer dormant.
func (m *Multiscaler) ringAlarms(now time.Time) {
	m.alarms = slices.DeleteFunc(m.alarms, func(a alarm) bool {
		if !a.at.After(now) {
			m.wake(a.revision)
		}
		return a.revision.state != dormant
	})
}

// catchUp leaves a dormant revision as all the ticks that it skipped would have.
func (r *revision) catchUp(last tick) {
	if r.state == dormant && r.watched.Before(last.at) {
		r.estimate.Tick(r.target.Spec, last.at)
		r.decide(r.decider.Beat, last.absent, last.at)
	}
}

// wake makes ticks decide a revision again. It must come before anything about the revision changes.
func (m *Multiscaler) wake(r *revision) {
	if r.state == dormant {
		r.catchUp(m.lastTick)
		r.state, m.awake = awake, append(m.awake, r)
	}
}
