package multiscaler

import (
	"maps"
	"slices"
	"time"

	"github.com/swell/swell/collector"
)

const (
	// silence is how long a source may go unheard: two batches in a row may be lost.
	silence = 3*collector.Interval + collector.Interval/2
	// remembered is how long a source that is gone stays known. It is the longest stable window.
	remembered = time.Hour
)

// sources knows who is sending, and who should be.
type sources struct {
	byName map[string]*source
	// lost is when messages were last dropped.
	lost time.Time
}

type source struct {
	kind collector.Kind
	// Late batches of the epoch before this one are ignored.
	epoch, oldEpoch uint64
	clock           clock
	heard           time.Time
	saidGoodbye     bool
	expected        bool
	// left is when it stopped being expected.
	left time.Time
}

// hear notes a batch and returns when, on our clock, it was made.
func (s *sources) hear(batch *collector.Batch, now time.Time) (time.Time, verdict) {
	from := s.byName[batch.Source]
	switch {
	case from == nil:
		from = &source{epoch: batch.Epoch}
		s.byName[batch.Source] = from
	case batch.Epoch == from.epoch:
		if !from.silent(now) && from.clock.implausible(batch.Elapsed, now) {
			return time.Time{}, malformed
		}
	case batch.Epoch == from.oldEpoch:
		return time.Time{}, stale
	default:
		from.epoch, from.oldEpoch = batch.Epoch, from.epoch
		from.clock, from.saidGoodbye = clock{}, false
	}
	// A source whose batches come very late is as good as silent.
	at := from.clock.place(batch.Elapsed, now)
	from.kind, from.heard = batch.Kind, later(from.heard, at)
	from.saidGoodbye = from.saidGoodbye || batch.Goodbye
	return at, used
}

func (s *sources) expect(names []string, now time.Time) {
	for name, from := range s.byName {
		if from.expected && !slices.Contains(names, name) {
			from.expected, from.left = false, now
		}
	}
	for _, name := range names {
		from := s.byName[name]
		if from == nil {
			from = &source{kind: collector.Activator, heard: now}
			s.byName[name] = from
		}
		if !from.expected && from.saidGoodbye {
			// The pod runs again under its name.
			from.saidGoodbye, from.heard = false, now
		}
		from.expected = true
	}
}

// silentActivators returns an activator that is silent although it runs, and one that
// went without a goodbye less than window ago. Of several it picks the first by name.
func (s *sources) silentActivators(now time.Time, window time.Duration) (running, gone string) {
	first := func(a, b string) string {
		if a == "" || b < a {
			return b
		}
		return a
	}
	for name, from := range s.byName {
		switch {
		case from.kind != collector.Activator || from.saidGoodbye || !from.silent(now):
		case from.expected:
			running = first(running, name)
		case now.Sub(from.lastSeen()) < window:
			gone = first(gone, name)
		}
	}
	return running, gone
}

func (s *sources) prune(now time.Time) {
	maps.DeleteFunc(s.byName, func(_ string, from *source) bool {
		return !from.expected && now.Sub(from.lastSeen()) > remembered
	})
}

func (s *source) silent(now time.Time) bool { return now.Sub(s.heard) > silence }

func (s *source) lastSeen() time.Time { return later(s.heard, s.left) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
