package estimate

import (
	"cmp"
	"slices"
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/feed"
	"github.com/swell/swell/autoscaler/internal/objective"
	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/times"
)

// scraperSeries is shared by all scrapers: during a roll-out two of them see the same pods.
const scraperSeries = ""

// signal turns one revision's reports into its windows.
type signal struct {
	windows  decider.Windows
	service  serviceTime
	startup  startupTime
	crowding crowding
	rate     arrivalRate
	// planner is nil unless there is an objective, and until it has something to plan with.
	planner *objective.Planner
	// arrivals are those of the last report.
	arrivals float64
	// since is when the signal began.
	since time.Time
	// lastRequest is the time of the last report that showed any.
	lastRequest time.Time
	// corrected is when a guess was last taken back.
	corrected time.Time
	// A revision has few sources, and each decision reads them all, so they lie side by side.
	cursors []cursor
	series  []sourceSeries
	scrape  feed.Scrape
}

// cursor is the last report of one source, against which the next is a difference.
type cursor struct {
	source          string
	epoch, sequence uint64
	since, elapsed  time.Duration
	totals          collector.Totals
	timings         *collector.Timings
	at              time.Time
	change          reportChange
}

// AddReport takes a report that was made at the given time.
func (s *signal) AddReport(spec decider.Spec, batch *collector.Batch, report *collector.Report, at time.Time) feed.Verdict {
	last, known := s.cursor(batch.Source)
	if known && last.epoch == batch.Epoch && batch.Sequence <= last.sequence {
		return feed.Stale
	}
	next := cursor{batch.Source, batch.Epoch, batch.Sequence, report.Since, batch.Elapsed, report.Totals, report.Timings, at, reportChange{}}
	if !known || last.epoch != batch.Epoch || last.since != report.Since {
		last = s.firstCursor(spec, next)
	}
	change, passed := report.Minus(last.totals), batch.Elapsed-last.elapsed
	if min(change.RunningSeconds, change.WaitingSeconds, change.Arrivals, change.Completions, change.ServiceSeconds) < 0 || passed < 0 || !next.timings.Follows(last.timings) {
		return feed.Malformed
	}
	next.timings = cmp.Or(next.timings, last.timings)

	if change.RequestSeconds()+change.Arrivals+report.Running+report.Waiting > 0 {
		s.lastRequest = times.Later(s.lastRequest, at)
	}
	series, metered := s.enter(batch, report, at), batch.Kind == collector.Activator
	if passed > 0 {
		s.addChange(spec, series, report, metered, change, passed.Seconds(), decider.Span{From: last.at, To: at})
		s.tellPlannerTimings(change, next.timings, last.timings)
	} else {
		next.totals, next.timings = last.totals, last.timings // Arrivals of this very instant count with the next report.
	}
	series.through, series.running, series.waiting = times.Later(series.through, at), report.Running, report.Waiting
	series.trail.add(point{at, report.Running, report.Waiting, report.Totals})
	if metered && shapes(spec) {
		for _, span := range series.spike.follow(series.trail, series.recent) {
			series.recent += span.Load * min(span.To.Sub(span.From).Seconds(), 1)
			s.windows.Add(spec, span)
		}
	} else {
		series.queue, series.spike, series.guess = queue{}, spike{}, guess{}
	}
	if batch.Goodbye {
		*series = sourceSeries{name: series.name, through: series.through}
	}
	s.forgetChange()
	next.change = reportChange{true, next.totals.Minus(last.totals), last.timings}
	s.setCursor(next)
	return feed.Used
}

// addChange takes what happened in a span, which lasted for the given seconds by the source's clock. metered says that the source is an activator.
func (s *signal) addChange(spec decider.Spec, series *sourceSeries, report *collector.Report, metered bool, change collector.Totals, seconds float64, span decider.Span) {
	// The rate comes from the source's clock alone, so no delay on the network can inflate it.
	span.Load = measure(spec, change) / seconds
	if report.Blind && span.To.Sub(s.scrape.Worked) <= collector.Linger {
		span.Load = series.recent // Zeros would lower the count before the scrapes count as missing, or after a gap too short for that.
	}
	if metered {
		s.service.add(change, s.running()-series.running+report.Running)
	}
	if metered && shapes(spec) {
		span.Load = series.queue.offered(change, seconds, report.Waiting, s.service.seconds(), s.startup.learned)
	}
	completions, grown := change.Completions, report.Running-series.running
	if !metered {
		completions = change.Arrivals - grown // Pods count only arrivals.
	}
	s.crowding.add(span.From, span.To, change.RunningSeconds, completions, grown, s.running()+grown)
	s.rate.add(spec, change.Arrivals, span.To)
	s.tellPlanner(spec, series, span, change.RunningSeconds/seconds, change.Arrivals/seconds)
	s.fill(spec, series, span)
	if metered && shapes(spec) {
		s.followGuess(spec, series, report, decider.Span{From: times.Later(span.From, series.through), To: span.To, Load: change.WaitingSeconds / seconds})
	}
	s.arrivals = change.Arrivals
}

// followGuess notes the waiting requests that have just entered the windows at an unknown service time, or corrects earlier ones.
func (s *signal) followGuess(spec decider.Spec, series *sourceSeries, report *collector.Report, waiting decider.Span) {
	switch service := s.service.seconds(); {
	case service > 0:
		if series.guess.correct(spec, &s.windows, report.Running+report.Waiting, service, waiting.To) {
			s.corrected = waiting.To
		}
	case waiting.Load > 0 && waiting.To.After(waiting.From) && !series.spike.open():
		series.guess.add(spec, waiting, report.Waiting)
	}
}

// enter returns a report's series, and notes how a scrape went.
func (s *signal) enter(batch *collector.Batch, report *collector.Report, at time.Time) *sourceSeries {
	if batch.Kind != collector.Scraper {
		return s.seriesOf(batch.Source)
	}
	s.scrape.Tried = times.Later(s.scrape.Tried, at)
	if s.scrape.Failed = report.Blind; !report.Blind {
		s.scrape.Worked, s.scrape.FoundRequests = times.Later(s.scrape.Worked, at), report.Running > 0
	}
	return s.seriesOf(scraperSeries)
}

func (s *signal) cursor(source string) (c cursor, known bool) {
	for i := range s.cursors {
		if s.cursors[i].source == source {
			return s.cursors[i], true
		}
	}
	return c, false
}

func (s *signal) setCursor(c cursor) {
	for i := range s.cursors {
		if s.cursors[i].source == c.source {
			s.cursors[i] = c
			return
		}
	}
	s.cursors = append(s.cursors, c)
}

// firstCursor is where totals that we have not seen before start. If they reach back to before the
// revision was tracked, or beyond its window, their average says nothing of now and they only set the start.
func (s *signal) firstCursor(spec decider.Spec, first cursor) cursor {
	began := first.at.Add(first.since - first.elapsed)
	if began.Before(s.since.Add(-collector.Interval)) || first.at.Sub(began) > spec.StableWindow+collector.Linger {
		return first
	}
	return cursor{elapsed: first.since, at: began}
}

// AddSample takes the averages of the last second, as Knative's stats protocol gives them.
func (s *signal) AddSample(spec decider.Spec, sample collector.Sample, now time.Time) {
	series := s.seriesOf(sample.Source)
	span := decider.Span{From: now.Add(-collector.Interval), To: now, Load: sample.Concurrency}
	if now.Sub(series.through) < 2*collector.Interval {
		span.From = series.through // A sample that is a little late leaves no hole.
	}
	if spec.Metric == decider.RPS {
		span.Load = sample.RPS
	}
	if sample.Concurrency+sample.RPS > 0 {
		s.lastRequest = times.Later(s.lastRequest, now)
	}
	s.forgetChange()
	series.spike = spike{} // No report may come to end it.
	s.tellPlanner(spec, series, span, sample.Concurrency, sample.RPS)
	s.fill(spec, series, span)
	s.arrivals = sample.RPS
	series.through, series.running, series.waiting = times.Later(series.through, now), sample.Concurrency, 0
}

// fill adds to the windows the part of a span that its series has not covered yet.
func (s *signal) fill(spec decider.Spec, series *sourceSeries, span decider.Span) {
	span.From = times.Later(span.From, series.through)
	if !span.To.After(span.From) {
		return
	}
	if span.Load == 0 {
		series.recent = 0
		return
	}
	span = series.spike.clip(span)
	share := min(span.To.Sub(span.From).Seconds(), 1)
	series.recent += (span.Load - series.recent) * share
	s.windows.Add(spec, span)
}

// load returns the load at now. A source that is still heard is assumed to have kept its recent load since its last report.
func (s *signal) load(spec decider.Spec, now time.Time) decider.Load {
	var (
		result    = decider.Load{LastRequest: s.lastRequest}
		estimates = make([]decider.Span, 0, 8) // This many stay on the stack.
		present   inFlight
		service   = s.service.seconds()
	)
	for i := range s.series {
		series := &s.series[i]
		if now.Sub(series.through) > tuning.Values.Feed.Silence {
			continue
		}
		result.Running += series.running
		result.Waiting += series.waiting
		result.Offered += series.recent
		if shapes(spec) {
			present.add(series, service > 0, now)
		}
		if series.recent > 0 {
			estimates = append(estimates, decider.Span{From: series.through, To: now, Load: series.recent})
		}
	}
	result.Stable, result.Panic = s.windows.Averages(spec, now, estimates)
	result.Service, result.Surge, result.Backlog = times.Seconds(service), present.surge(result.Panic), present.backlog
	result.Crowding, result.ArrivalRate, result.Corrected = s.crowding.known, s.rate.perSecond(spec, now), s.corrected
	return result
}

func (s *signal) running() (running float64) {
	for i := range s.series {
		running += s.series[i].running
	}
	return running
}

// AddIdleTime records a time in which the revision was watched, so that it counts in the averages even without load.
func (s *signal) AddIdleTime(spec decider.Spec, from, to time.Time) {
	s.windows.Add(spec, decider.Span{From: from, To: to})
}

// EmptyWindows forgets all earlier load.
func (s *signal) EmptyWindows() { s.windows = decider.Windows{} }

// Scrape returns how the scrapes have gone.
func (s *signal) Scrape() feed.Scrape { return s.scrape }

// Overdue names, for one window, an activator that last reported in-flight requests and has not mentioned the revision since.
// That activator need not be silent: its batches for other revisions may still arrive.
func (s *signal) Overdue(absent feed.Absence, window time.Duration, now time.Time) string {
	for i := range s.series {
		series, silence := &s.series[i], tuning.Values.Feed.Silence
		if age := now.Sub(series.through); age <= silence || age > silence+window || series.running+series.waiting == 0 {
			continue
		}
		// An activator that has started again has lost those requests.
		if last, metered := s.cursor(series.name); metered && absent.SameEpoch(series.name, last.epoch) {
			return series.name
		}
	}
	return ""
}

func (s *signal) hasSources() bool { return len(s.series) > 0 || len(s.cursors) > 0 }

// Compact frees what a signal without load does not need. It changes no estimate.
func (s *signal) Compact() {
	if !s.hasSources() {
		s.series, s.cursors = nil, nil
	}
	s.windows.Compact()
}

// prune forgets the sources whose load has left the windows.
func (s *signal) prune(spec decider.Spec, now time.Time) {
	horizon := now.Add(-spec.StableWindow - collector.Linger)
	s.cursors = slices.DeleteFunc(s.cursors, func(c cursor) bool { return c.at.Before(horizon) })
	s.series = slices.DeleteFunc(s.series, func(series sourceSeries) bool { return series.through.Before(horizon) })
}

// seriesOf finds or adds a series. The pointer is good until the next call.
func (s *signal) seriesOf(name string) *sourceSeries {
	for i := range s.series {
		if s.series[i].name == name {
			return &s.series[i]
		}
	}
	s.series = append(s.series, sourceSeries{name: name})
	return &s.series[len(s.series)-1]
}

// shapes reports whether the windows get the offered load without spikes, and not the in-flight requests.
func shapes(spec decider.Spec) bool {
	return spec.Policy != decider.Classic && spec.Metric == decider.Concurrency
}

func measure(spec decider.Spec, totals collector.Totals) float64 {
	if spec.Metric == decider.RPS {
		return totals.Arrivals
	}
	return totals.RequestSeconds()
}
