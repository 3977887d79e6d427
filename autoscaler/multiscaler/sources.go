package multiscaler

import (
	"cmp"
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
	// absence is as of surveyed. Any change above sets that to zero.
	absence  absence
	surveyed time.Time
}

// absence is what may be missing from the load of any revision.
type absence struct {
	// silent is an activator that runs and is not heard, and gone are those that went without a goodbye. The first by name counts.
	silent string
	gone   []departure
	// back is one that is heard again, and has yet to list all its revisions.
	back string
	lost time.Time
	// sources is the live map, for their epochs.
	sources map[string]*source
}

type departure struct {
	name string
	at   time.Time
}

type source struct {
	name string
	kind collector.Kind
	// Late batches of the epoch before this one are ignored. One that was made after the last of this epoch shows that this was the late one.
	epoch, oldEpoch uint64
	oldStart        time.Time
	clock           clock
	heard, back     time.Time
	saidGoodbye     bool
	expected        bool
	// left is when it stopped being expected.
	left time.Time
}

// hear notes a batch and returns when, on our clock, it was made.
func (s *sources) hear(batch *collector.Batch, now time.Time) (time.Time, verdict) {
	s.surveyed = time.Time{}
	from := s.byName[batch.Source]
	switch {
	case from == nil:
		from = &source{name: batch.Source, epoch: batch.Epoch}
		s.byName[batch.Source] = from
	case batch.Epoch == from.epoch:
		if !from.silent(now) && from.clock.implausible(batch.Elapsed, now) {
			return time.Time{}, malformed
		}
	case batch.Epoch == from.oldEpoch && !from.oldStart.Add(batch.Elapsed).After(from.heard):
		return time.Time{}, stale
	default:
		from.epoch, from.oldEpoch, from.oldStart = batch.Epoch, from.epoch, from.clock.start
		from.clock, from.saidGoodbye = clock{}, false
	}
	batch.Source = from.name // All revisions then share one copy.
	// A source whose batches come very late is as good as silent.
	at := from.clock.place(batch.Elapsed, now)
	if from.silent(now) && now.Sub(from.heard) < 2*collector.Linger {
		from.back = now // A longer silence holds a whole window anyway.
	}
	from.kind, from.heard = batch.Kind, later(from.heard, at)
	from.saidGoodbye = from.saidGoodbye || batch.Goodbye
	return at, used
}

func (s *sources) expect(names []string, now time.Time) {
	s.surveyed = time.Time{}
	for name, from := range s.byName {
		if from.expected && !slices.Contains(names, name) {
			from.expected, from.left = false, now
		}
	}
	for _, name := range names {
		from := s.byName[name]
		if from == nil {
			from = &source{name: name, kind: collector.Activator, heard: now}
			s.byName[name] = from
		}
		if !from.expected && from.saidGoodbye {
			// The pod runs again under its name.
			from.saidGoodbye, from.heard = false, now
		}
		from.expected = true
	}
}

func (s *sources) lose(now time.Time) { s.lost, s.surveyed = now, time.Time{} }

// absent looks at the sources once for all the decisions of an instant.
func (s *sources) absent(now time.Time) absence {
	if now.Equal(s.surveyed) {
		return s.absence
	}
	a := absence{lost: s.lost, sources: s.byName}
	for name, from := range s.byName {
		switch {
		case from.kind != collector.Activator || from.saidGoodbye:
		case !from.silent(now):
			if now.Sub(from.back) < collector.Interval {
				a.back = min(cmp.Or(a.back, name), name)
			}
		case from.expected:
			a.silent = min(cmp.Or(a.silent, name), name)
		default:
			a.gone = append(a.gone, departure{name, from.lastSeen()})
		}
	}
	slices.SortFunc(a.gone, func(a, b departure) int { return cmp.Compare(a.name, b.name) })
	s.absence, s.surveyed = a, now
	return a
}

func (a absence) goneSince(from time.Time) string {
	for _, gone := range a.gone {
		if gone.at.After(from) {
			return gone.name
		}
	}
	return ""
}

func (a absence) equal(b absence) bool {
	return a.silent == b.silent && a.back == b.back && slices.Equal(a.gone, b.gone) && a.lost.Equal(b.lost)
}

func (s *sources) prune(now time.Time) {
	s.surveyed = time.Time{}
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
