package multiscaler

import (
	"time"

	"github.com/swell/swell/collector"
)

// Receive takes a valid batch that arrived at now, and decides at once the revisions for which it calls for growth.
func (m *Multiscaler) Receive(batch collector.Batch, now time.Time) {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	at, result := m.sources.hear(&batch, now)
	if result != used {
		m.drop(result, max(1, len(batch.Reports)))
		return
	}
	for i := range batch.Reports {
		report := &batch.Reports[i]
		m.record(report.Key, now, func(r *revision) verdict {
			return r.load.addReport(r.target.Spec, &batch, report, at)
		})
	}
	m.share(now)
}

// ReceiveSample is Receive for a valid sample of Knative's protocol. Load that one source sends both ways counts once.
func (m *Multiscaler) ReceiveSample(sample collector.Sample, now time.Time) {
	now = m.lockAt(now)
	defer m.unlockAndNotify()
	m.record(sample.Key, now, func(r *revision) verdict {
		r.load.addSample(r.target.Spec, sample, now)
		return used
	})
	m.share(now)
}

// Malformed counts a message or report that could not be read.
func (m *Multiscaler) Malformed() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.drop(malformed, 1)
}

// Lost says that messages were dropped on their way here. Nothing shrinks until later ones have made up for them.
func (m *Multiscaler) Lost(now time.Time) {
	now = m.lockAt(now)
	defer m.mu.Unlock()
	m.sources.lose(now)
}

// Expect names all the activators that are running and owe a batch every second.
// While one of them is silent, no revision shrinks: it might hold requests for any.
func (m *Multiscaler) Expect(activators []string, now time.Time) {
	now = m.lockAt(now)
	defer m.mu.Unlock()
	m.sources.expect(activators, now)
}

// verdict is what became of a report.
type verdict int

const (
	used verdict = iota
	malformed
	unknown
	stale
)

func (m *Multiscaler) record(key collector.Key, now time.Time, add func(*revision) verdict) {
	r := m.revisions[key]
	if r == nil {
		m.drop(unknown, 1)
		return
	}
	m.rouse(r)
	r.watch(now)
	if result := add(r); result != used {
		m.drop(result, 1)
		return
	}
	m.decide(r, r.decider.React, now)
	r.heard(now)
}

func (m *Multiscaler) drop(why verdict, reports int) {
	switch why {
	case malformed:
		m.dropped.Malformed += uint64(reports)
	case unknown:
		m.dropped.Unknown += uint64(reports)
	case stale:
		m.dropped.Stale += uint64(reports)
	case used:
	}
}
