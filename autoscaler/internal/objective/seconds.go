package objective

import "time"

// openSeconds is more than a source may be silent for.
const openSeconds = 8

// demand is the traffic of some time, as averages.
type demand struct {
	// load is the requests that would be in flight if none had to wait, running those on pods, and rate the arrivals in a second.
	load, running, rate float64
}

// seconds adds up the reports of all sources, second by second, until no source can add to a second any more.
type seconds struct {
	// first is the Unix time of the oldest open second.
	first int64
	open  [openSeconds]demand
}

// add spreads a report's demand over the open seconds that it covers.
func (s *seconds) add(from, to time.Time, d demand) {
	origin := time.Unix(s.first, 0)
	begin, end := from.Sub(origin).Seconds(), to.Sub(origin).Seconds()
	if begin < 0 && begin > -1 {
		begin, end = 0, end-begin // A source that was not heard before may reach into a closed second.
	}
	for i := max(0, int(begin)); i < openSeconds && float64(i) < end; i++ {
		share := min(end, float64(i+1)) - max(begin, float64(i))
		s.open[i].load += share * d.load
		s.open[i].running += share * d.running
		s.open[i].rate += share * d.rate
	}
}

// quiet returns how many seconds from the first have no demand, up to a limit.
func (s *seconds) quiet(limit int64) int64 {
	for i, d := range s.open[:min(limit, openSeconds)] {
		if d != (demand{}) {
			return int64(i)
		}
	}
	return limit
}

// close ends the given number of seconds, and returns the demand of the first.
func (s *seconds) close(count int64) demand {
	d := s.open[0]
	kept := copy(s.open[:], s.open[min(count, openSeconds):])
	clear(s.open[kept:])
	s.first += count
	return d
}
