package objective

import (
	"math"

	"github.com/swell/swell/collector"
)

// measure is how requests ran for some seconds.
type measure struct {
	runTimes
	seconds, podSeconds float64
	// ran is the request-seconds on pods, unfinished requests included.
	ran, arrivals float64
}

func (m *measure) add(totals collector.Totals, timings *collector.Timings) {
	m.runTimes.add(1, totals, timings)
	m.ran, m.arrivals = m.ran+totals.RunningSeconds, m.arrivals+totals.Arrivals
}

// enough reports whether the mean run time is known to within about 5%, or as well as the time allows.
func (m *measure) enough() bool {
	variation, least := m.variation(), tune.Measure.Seconds()
	return m.count >= 5 && m.arrivals > 0 && m.ran > 0 && m.seconds >= max(least, m.sum/m.count) &&
		(m.count >= 20+400*variation*variation || m.seconds >= 6*least)
}

// run is the mean run time. It follows from the pods' throughput, so that it holds in an overload too.
func (m *measure) run() float64 { return m.ran / m.count }

// balanced reports whether about as many requests ended as came. Otherwise run is only a rough figure.
func (m *measure) balanced() bool { return math.Abs(m.count-m.arrivals) <= m.arrivals/10+2 }

// each is the requests on a pod.
func (m *measure) each() float64 { return m.ran / m.podSeconds }

// others is about how many other requests share the pod of one. Few do while pods are often idle, since a request gets the emptiest.
func (m *measure) others() float64 { return m.each() * m.each() / (1 + m.each()) }

// slowdown learns how much time each other request on its pod adds to a request.
//
// A slow dependency makes requests longer and pods fuller too. So a change between two measures
// counts only as far as the arrivals for each pod changed with it, which a dependency has no part in.
type slowdown struct {
	// longer and fuller sum those changes, of the run time and of the other requests.
	longer, fuller float64
	last           measure
	// alone is the run time on an idle pod, by the latest measures.
	alone fraction
}

func (s *slowdown) add(m measure) {
	if last := &s.last; last.count > 0 {
		busier := math.Log(m.arrivals / m.podSeconds * last.podSeconds / last.arrivals)
		// Old evidence fades as new evidence comes, and an overload's large numbers count for no more than others.
		kept, weight := math.Exp(-busier*busier/tune.SlowdownMemory), busier/(1+max(m.each(), last.each()))
		if m.each() > aloneRequests {
			kept *= math.Exp(-m.seconds / tune.SlowdownFade.Seconds())
		}
		if !m.balanced() || !last.balanced() {
			weight /= 20
		}
		s.longer, s.fuller = s.longer*kept+weight*(m.run()-last.run()), s.fuller*kept+weight*(m.others()-last.others())
	}
	s.follow(m)
}

// prove takes the measures before and after a probe that helped. A probe needs no arrivals to go by,
// which matters where clients wait for their answers: each pod then gets what it completes, however many there are.
func (s *slowdown) prove(before, after *measure) {
	added := min(before.run()/(1+before.others()), after.run()/(1+after.others()))
	if faster, emptier := before.run()-after.run(), before.others()-after.others(); faster > 0 && emptier > 0 {
		added = min(added, faster/emptier)
	}
	s.assume(added)
	s.alone = fraction{}
	s.follow(*after)
}

// assume replaces the evidence with a figure that counts for as much as one doubling of the pods.
func (s *slowdown) assume(perRequest float64) { s.longer, s.fuller = perRequest/4, 0.25 }

// follow works out what a measure leaves for the run time on an idle pod.
func (s *slowdown) follow(m measure) {
	s.last = m
	added := s.perRequest()
	alone := max(added, m.run()-added*m.others())
	weight := alone * alone / (m.run() * m.run()) // The fuller the pod, the less sure is what remains.
	s.alone.add(0.5, weight*alone, weight)
}

// perRequest is the seconds that each other request adds. It is at most what it would be if the pod served one request at a time.
func (s *slowdown) perRequest() float64 {
	if s.longer <= 0 || s.fuller <= 0 {
		return 0
	}
	if s.last.count == 0 {
		return s.longer / s.fuller
	}
	return min(s.longer/s.fuller, s.last.run()/(1+s.last.others()))
}
