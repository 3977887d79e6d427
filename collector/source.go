package collector

import (
	"math/rand/v2"
	"time"
)

// Source numbers and dates the batches of one sender. It is not safe for concurrent use.
type Source struct {
	name     string
	kind     Kind
	epoch    uint64
	start    time.Time
	sequence uint64
}

// NewSource starts a new epoch at now.
func NewSource(name string, kind Kind, now time.Time) *Source {
	return &Source{name: name, kind: kind, epoch: rand.Uint64(), start: now}
}

// Elapsed converts a time to the source's clock.
func (s *Source) Elapsed(now time.Time) time.Duration { return now.Sub(s.start) }

// Batch makes the next batch from reports that are true at now.
func (s *Source) Batch(now time.Time, reports []Report) Batch {
	s.sequence++
	return Batch{
		Source: s.name, Kind: s.kind, Epoch: s.epoch,
		Sequence: s.sequence, Elapsed: s.Elapsed(now), Reports: reports,
	}
}
