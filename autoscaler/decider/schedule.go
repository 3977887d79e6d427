package decider

import "time"

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// Schedule replaces the bounds at certain times. Where entries overlap, the last that sets a bound wins.
type Schedule struct {
	Entries []Entry
}

// Entry is a range of the clock on some days of the week.
type Entry struct {
	Zone *time.Location
	// Days are those on which the range starts, by time.Weekday.
	Days [7]bool
	// From is the time of day. A range may go on into the next day.
	From, Length time.Duration
	// A bound is left alone at nil.
	MinScale, MaxScale *int32
}

// At returns the spec with the bounds that its schedule gives at an instant.
func (s Spec) At(now time.Time) Spec {
	if s.Schedule == nil || s.Unreachable {
		return s
	}
	least, most := s.Schedule.bounds(now)
	if s.scheduledMin = least != nil; least != nil {
		s.MinScale = *least
	}
	if s.scheduledMax = most != nil; most != nil {
		s.MaxScale = *most
	}
	if s.MaxScale > 0 {
		s.MinScale, s.InitialScale = min(s.MinScale, s.MaxScale), min(s.InitialScale, s.MaxScale)
	}
	return s
}

func (s *Schedule) bounds(now time.Time) (least, most *int32) {
	for i := range s.Entries {
		entry := &s.Entries[i]
		if open, _ := entry.at(now); !open {
			continue
		}
		if entry.MinScale != nil {
			least = entry.MinScale
		}
		if entry.MaxScale != nil {
			most = entry.MaxScale
		}
	}
	return least, most
}

// Next returns when another entry, or none, next sets a bound. It is zero if that never changes.
func (s *Schedule) Next(now time.Time) time.Time {
	least, most := s.bounds(now)
	for at := now; at.Sub(now) <= 2*week; {
		next := at.Add(week)
		for i := range s.Entries {
			if _, until := s.Entries[i].at(at); until.Before(next) {
				next = until
			}
		}
		if l, m := s.bounds(next); l != least || m != most {
			return next
		}
		at = next
	}
	return time.Time{}
}

// at reports whether the range is open, and up to when that is sure not to change.
//
// It goes by the latest time that the zone's clock has shown. When the clock is set back, no range so starts or ends twice.
func (e *Entry) at(now time.Time) (open bool, until time.Time) {
	local := now.In(e.Zone)
	since, end := local.ZoneBounds()
	shown := wall(local)
	latest := shown
	if !since.IsZero() {
		if before := wall(since.Add(-1)); before.After(latest) {
			latest = before
		}
	}
	change := latest.Add(week)
	for days := -1; days <= 7; days++ {
		midnight := latest.Truncate(day).Add(time.Duration(days) * day)
		if from := midnight.Add(e.From); e.Days[midnight.Weekday()] && latest.Before(from.Add(e.Length)) {
			if open, change = !latest.Before(from), from; open {
				change = from.Add(e.Length)
			}
			break
		}
	}
	if until = now.Add(change.Sub(shown)); end.After(now) && end.Before(until) {
		until = end.In(now.Location())
	}
	return open, until
}

// wall is what a clock in t's zone shows, as a time in UTC.
func wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
