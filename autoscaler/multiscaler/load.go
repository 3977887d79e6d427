package multiscaler

import (
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

// scraperLane is shared by all scrapers: during a roll-out two of them see the same pods.
const scraperLane = ""

// load turns one revision's reports into its windows.
type load struct {
	windows decider.Windows
	service serviceTime
	// arrivals are those of the last report.
	arrivals float64
	since    time.Time
	// lastRequest is the time of the last report that showed any.
	lastRequest time.Time
	// A revision has few sources, and each decision reads them all, so they lie side by side.
	cursors []cursor
	lanes   []lane
	// scraped is the time of the last scrape that worked, and blind says that a later one did not.
	scraped time.Time
	blind   bool
	// direct says that the last scrape found requests.
	direct bool
}

// cursor is the last report of one source, against which the next is a difference.
type cursor struct {
	source          string
	epoch, sequence uint64
	since, elapsed  time.Duration
	totals          collector.Totals
	at              time.Time
}

// addReport takes a report that was made at the given time.
func (l *load) addReport(spec decider.Spec, batch *collector.Batch, report *collector.Report, at time.Time) verdict {
	last, known := l.cursor(batch.Source)
	if known && last.epoch == batch.Epoch && batch.Sequence <= last.sequence {
		return stale
	}
	next := cursor{batch.Source, batch.Epoch, batch.Sequence, report.Since, batch.Elapsed, report.Totals, at}
	if !known || last.epoch != batch.Epoch || last.since != report.Since {
		last = l.firstCursor(spec, next)
	}
	change, passed := report.Minus(last.totals), batch.Elapsed-last.elapsed
	if min(change.RunningSeconds, change.WaitingSeconds, change.Arrivals, change.Completions, change.ServiceSeconds) < 0 || passed < 0 {
		return malformed
	}

	if change.RequestSeconds()+change.Arrivals+report.Running+report.Waiting > 0 {
		l.lastRequest = later(l.lastRequest, at)
	}
	way, metered := l.enter(batch, report, at), batch.Kind == collector.Activator
	if passed > 0 {
		// The rate comes from the source's clock alone, so no delay on the way can inflate it.
		span := decider.Span{From: last.at, To: at, Load: measure(spec, change) / passed.Seconds()}
		if report.Blind && at.Sub(l.scraped) <= collector.Linger {
			span.Load = way.recent // Zeros would lower the count before the scrapes count as missing, or after a gap too short for that.
		}
		if metered {
			l.service.add(change, l.running()-way.running+report.Running)
		}
		if metered && shapes(spec) {
			span.Load = way.queue.offered(change, passed.Seconds(), report.Waiting, l.service.seconds())
		}
		l.fill(spec, way, span)
		l.arrivals = change.Arrivals
	} else {
		next.totals = last.totals // Arrivals of this very instant count with the next report.
	}
	way.through, way.running, way.waiting = later(way.through, at), report.Running, report.Waiting
	way.trail.add(point{at, report.Running, report.Waiting, report.Totals})
	if metered && shapes(spec) {
		for _, span := range way.spike.follow(way.trail, way.recent, spec.PanicWindow) {
			way.recent += span.Load * min(span.To.Sub(span.From).Seconds(), 1)
			l.windows.Add(spec, span)
		}
	} else {
		way.queue, way.spike = queue{}, spike{}
	}
	if batch.Goodbye {
		*way = lane{name: way.name, through: way.through}
	}
	l.setCursor(next)
	return used
}

// enter returns a report's lane, and notes how a scrape went.
func (l *load) enter(batch *collector.Batch, report *collector.Report, at time.Time) *lane {
	if batch.Kind != collector.Scraper {
		return l.lane(batch.Source)
	}
	if l.blind = report.Blind; !l.blind {
		l.scraped, l.direct = later(l.scraped, at), report.Running > 0
	}
	return l.lane(scraperLane)
}

func (l *load) cursor(source string) (c cursor, known bool) {
	for i := range l.cursors {
		if l.cursors[i].source == source {
			return l.cursors[i], true
		}
	}
	return c, false
}

func (l *load) setCursor(c cursor) {
	for i := range l.cursors {
		if l.cursors[i].source == c.source {
			l.cursors[i] = c
			return
		}
	}
	l.cursors = append(l.cursors, c)
}

// firstCursor is where totals that we have not seen before start. If they reach back to before the
// revision was tracked, or beyond its window, their average says nothing of now and they only set the start.
func (l *load) firstCursor(spec decider.Spec, first cursor) cursor {
	began := first.at.Add(first.since - first.elapsed)
	if began.Before(l.since.Add(-collector.Interval)) || first.at.Sub(began) > spec.StableWindow+collector.Linger {
		return first
	}
	return cursor{elapsed: first.since, at: began}
}

func (l *load) addSample(spec decider.Spec, sample collector.Sample, now time.Time) {
	way := l.lane(sample.Source)
	span := decider.Span{From: now.Add(-collector.Interval), To: now, Load: sample.Concurrency}
	if now.Sub(way.through) < 2*collector.Interval {
		span.From = way.through // A sample that is a little late leaves no hole.
	}
	if spec.Metric == decider.RPS {
		span.Load = sample.RPS
	}
	if sample.Concurrency+sample.RPS > 0 {
		l.lastRequest = later(l.lastRequest, now)
	}
	way.spike = spike{} // No report may come to end it.
	l.fill(spec, way, span)
	l.arrivals = sample.RPS
	way.through, way.running, way.waiting = later(way.through, now), sample.Concurrency, 0
}

func (l *load) fill(spec decider.Spec, way *lane, span decider.Span) {
	span.From = later(span.From, way.through)
	if !span.To.After(span.From) {
		return
	}
	if span.Load == 0 {
		way.recent = 0
		return
	}
	span = way.spike.clip(span)
	share := min(span.To.Sub(span.From).Seconds(), 1)
	way.recent += (span.Load - way.recent) * share
	l.windows.Add(spec, span)
}

// at returns the load at now, with what each source that is still heard has yet to report.
func (l *load) at(spec decider.Spec, now time.Time) decider.Load {
	var (
		result    = decider.Load{LastRequest: l.lastRequest}
		estimates = make([]decider.Span, 0, 8) // This many stay on the stack.
		present   moment
		service   = l.service.seconds()
	)
	for i := range l.lanes {
		way := &l.lanes[i]
		if now.Sub(way.through) > silence {
			continue
		}
		result.Running += way.running
		result.Waiting += way.waiting
		result.Offered += way.recent
		if shapes(spec) {
			present.add(way, service > 0, now)
		}
		if way.recent > 0 {
			estimates = append(estimates, decider.Span{From: way.through, To: now, Load: way.recent})
		}
	}
	result.Stable, result.Panic = l.windows.Averages(spec, now, estimates)
	result.Service, result.Surge, result.Backlog = seconds(service), present.surge(result.Panic), present.backlog
	return result
}

func (l *load) running() (running float64) {
	for i := range l.lanes {
		running += l.lanes[i].running
	}
	return running
}

// prune forgets the sources whose load has left the windows.
func (l *load) prune(spec decider.Spec, now time.Time) {
	horizon := now.Add(-spec.StableWindow - collector.Linger)
	l.cursors = slices.DeleteFunc(l.cursors, func(c cursor) bool { return c.at.Before(horizon) })
	l.lanes = slices.DeleteFunc(l.lanes, func(way lane) bool { return way.through.Before(horizon) })
}

// lane returns a pointer that is good until the next call.
func (l *load) lane(name string) *lane {
	for i := range l.lanes {
		if l.lanes[i].name == name {
			return &l.lanes[i]
		}
	}
	l.lanes = append(l.lanes, lane{name: name})
	return &l.lanes[len(l.lanes)-1]
}

// shapes reports whether the windows get the offered load without spikes, and not the requests present.
func shapes(spec decider.Spec) bool {
	return spec.Policy != decider.Classic && spec.Metric == decider.Concurrency
}

func measure(spec decider.Spec, totals collector.Totals) float64 {
	if spec.Metric == decider.RPS {
		return totals.Arrivals
	}
	return totals.RequestSeconds()
}
