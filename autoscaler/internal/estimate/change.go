package estimate

import "github.com/swell/swell/collector"

// reportChange is what one report added to its source's totals. The timings are subtracted only when they are asked for.
// It lies in the cursor, so that an idle revision does not pay for it.
type reportChange struct {
	// latest is set if no report or sample of any source has been used since.
	latest  bool
	totals  collector.Totals
	earlier *collector.Timings
}

func (s *signal) forgetChange() {
	for i := range s.cursors {
		s.cursors[i].change.latest, s.cursors[i].change.earlier = false, nil
	}
}

// LastChange returns what the last used report added. Call it once after AddReport has returned feed.Used.
// The timings are zero if the source measures none. After a sample, both results are zero.
func (s *signal) LastChange() (collector.Totals, collector.Timings) {
	for i := range s.cursors {
		if c := &s.cursors[i]; c.change.latest {
			return c.change.totals, c.timings.Minus(c.change.earlier)
		}
	}
	return collector.Totals{}, collector.Timings{}
}

// HasReportsOf reports whether a source's next report would be taken as a difference from an earlier one.
func (s *signal) HasReportsOf(source string) bool {
	_, known := s.cursor(source)
	return known
}
