package multiscaler

import (
	"time"

	"github.com/swell/swell/collector"
)

const unscraped = "the collector cannot scrape the pods"

// gaps is what a revision remembers of load that it may not have heard of.
type gaps struct {
	// scrapesDue is since when scrapes are expected, and outage since when a source fails. Both are zero otherwise.
	scrapesDue, outage time.Time
	// The windows are incomplete up to doubted, for the reason given.
	doubted time.Time
	reason  string
}

func (g *gaps) doubt(now time.Time, reason string) { g.doubted, g.reason = now, reason }

// recovered reports whether the only reason for missing load is a gap that has ended, and every source has had time to report since.
func (g *gaps) recovered(missing string, now time.Time) bool {
	return missing != "" && missing == g.reason && now.Sub(g.doubted) > silence
}

func (g *gaps) expectScrapes(due bool, now time.Time) {
	if !due {
		g.scrapesDue = time.Time{}
	} else if g.scrapesDue.IsZero() {
		g.scrapesDue = now
	}
}

// missing says why the revision's load may be higher than it seems, and whether a source is at fault.
func (r *revision) missing(from absence, now time.Time) (reason string, outage bool) {
	g, window := &r.gaps, r.target.Spec.StableWindow
	silent, gone := from.silent, from.goneSince(now.Add(-window))
	if reason = r.scraperOutage(now); silent != "" {
		reason = "activator " + silent + " is silent"
	}
	if reason != "" {
		if g.outage.IsZero() {
			g.outage = now
		}
		return reason, true
	}

	// A source repeats its last totals only for so long. After that, some load is lost for good.
	if !g.outage.IsZero() && now.Sub(g.outage)+silence > collector.Linger {
		g.doubt(now, "reports were missing")
	}
	g.outage = time.Time{}
	switch {
	case from.back != "":
		return "activator " + from.back + " is silent", true
	case gone != "":
		return "activator " + gone + " left without its last report", true
	case now.Sub(from.lost) < collector.Linger:
		return "the autoscaler fell behind and dropped reports", true
	case now.Sub(g.doubted) < window:
		return g.reason, false
	}
	return r.load.overdue(from, window, now), false
}

// overdue is set for a window when an activator's last word of the revision showed requests, and no other has come.
// That activator need not be silent: its batches for other revisions may still arrive.
func (l *load) overdue(from absence, window time.Duration, now time.Time) string {
	for i := range l.lanes {
		way := &l.lanes[i]
		if age := now.Sub(way.through); age <= silence || age > silence+window || way.running+way.waiting == 0 {
			continue
		}
		// One that has started again has lost those requests.
		if last, metered := l.cursor(way.name); metered && from.sources[way.name] != nil && from.sources[way.name].epoch == last.epoch {
			return "activator " + way.name + " has not reported the end of its requests"
		}
	}
	return ""
}

// scrapesDue reports whether requests can reach the pods directly, or last did.
func (r *revision) scrapesDue() bool {
	return !r.gaps.scrapesDue.IsZero() || r.load.direct && r.target.Ready > 0
}

// scraperOutage is set when scrapes are due, and nobody has looked.
func (r *revision) scraperOutage(now time.Time) string {
	switch {
	case !r.scrapesDue() || now.Sub(later(r.load.scraped, r.gaps.scrapesDue)) <= silence:
		return ""
	case r.load.blind:
		return unscraped
	}
	return "the collector is silent"
}
