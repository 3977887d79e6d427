package estimate

import (
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/times"
)

// point is one report of a series.
type point struct {
	at               time.Time
	running, waiting float64
	totals           collector.Totals
}

// trail is the last reports of a series, back to the first that is collector.Brief old.
type trail []point

func (t *trail) add(p point) {
	*t = append(slices.DeleteFunc(*t, func(old point) bool { return !old.at.Before(p.at) }), p)
	if young := slices.IndexFunc(*t, func(old point) bool { return p.at.Sub(old.at) < collector.Brief }); young > 1 {
		*t = slices.Delete(*t, 0, young-1)
	}
}

// ends returns the latest report, and the one that is old enough to show what lasts. Either may be empty.
func (t trail) ends() (before, now point) {
	if len(t) == 0 {
		return before, now
	}
	if now = t[len(t)-1]; now.at.Sub(t[0].at) >= collector.Brief {
		before = t[0]
	}
	return before, now
}

// spike holds a sudden rise out of the windows until it is known to last.
type spike struct {
	// first is zero between spikes, and usual is the load before it.
	first point
	usual float64
	held  []decider.Span
}

func (s *spike) open() bool { return !s.first.at.IsZero() }

// clip returns the part of a span that counts now.
func (s *spike) clip(span decider.Span) decider.Span {
	if most := max(s.usual, 1); s.open() && span.Load > most {
		s.held = append(s.held, decider.Span{From: span.From, To: span.To, Load: span.Load - most})
		span.Load = most
	}
	return span
}

// follow opens or ends a spike, and returns the held load that has turned out to count.
func (s *spike) follow(t trail, usual float64) (counts []decider.Span) {
	_, now := t.ends()
	high := func(p point) bool { return p.waiting == 0 && collector.Surges(p.running, usual) }
	if !s.open() {
		if high(now) && (len(t) < 2 || !high(t[len(t)-2])) {
			s.first, s.usual = now, usual
		}
		return nil
	}
	usual = s.usual
	age := now.at.Sub(s.first.at)
	if high(now) && age < collector.Brief {
		return nil
	}
	counts, s.first, s.held = s.held, point{}, nil
	if high(now) || now.waiting > 0 || age > collector.Brief*5/4 {
		return counts
	}
	return nil
}

// lasting is the running requests that have been there for collector.Brief, or that are bound to be: where short
// requests keep replacing each other, those that came late enough will still run when the rise is that old.
func (s *spike) lasting(t trail) float64 {
	before, now := t.ends()
	lasting := min(before.running, now.running)
	if !s.open() {
		return lasting
	}
	lasting = min(lasting, s.usual)
	answered := now.totals.Minus(s.first.totals)
	if !collector.Surges(answered.Completions, s.usual) {
		return lasting
	}
	// The rise's own requests are no older than it is.
	service := times.Seconds(min(answered.ServiceSeconds/answered.Completions, now.at.Sub(s.first.at).Seconds()))
	for _, p := range t {
		if p.at.Add(service).Sub(s.first.at) >= collector.Brief {
			return max(lasting, min(now.running, now.totals.Arrivals-p.totals.Arrivals))
		}
	}
	return lasting
}
