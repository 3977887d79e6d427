package objective

import "math"

// step is some seconds of demand, with what follows from them for any number of pods.
type step struct {
	demand
	seconds float64
	// runs is the length of the step in run times, and left the share of the running requests that outlast it.
	runs, left float64
	// others is the load that an arriving request meets, and noise its variance within the step.
	others, noise float64
	// randomness scales the variances that are assumed within a step.
	randomness float64
	// doubt is how much larger a burst might have been, as a standard deviation of its load.
	doubt float64
}

// newStep is told whether the time before had no request.
func newStep(d demand, seconds float64, afterSilence bool, randomness float64, pod *podModel) step {
	runs := seconds / pod.run
	s := step{demand: d, seconds: seconds, randomness: randomness, runs: runs, left: math.Exp(-runs)}
	// seen is how much of a single request shows in the step's average.
	seen := (1 + math.Expm1(-runs)/runs) / runs
	if !afterSilence || d.rate*seconds > 1 {
		s.others = max(0, d.load-seen)
	}
	s.noise = randomness*s.others*max(0, 1-2*seen) + 0.01
	return s
}

// fleet is some pods and their queue, in a model in which requests flow like a liquid.
type fleet struct {
	asked, ready float64
	// The count reaches next in nextIn seconds, and asked in askedIn seconds.
	next, nextIn, askedIn float64
	// behind is the requests that are present only because the pods were too few.
	behind float64
}

// ask sets the count, and returns the pods that this starts.
func (f *fleet) ask(count, startup float64) (started float64) {
	switch started = count - f.asked; {
	case started <= 0:
		f.asked, f.next, f.ready = count, min(f.next, count), min(f.ready, count)
		return 0
	case f.asked == f.ready:
		f.next, f.nextIn = count, startup
	default:
		f.askedIn += (startup - f.askedIn) * started / (count - f.next)
	}
	f.asked = count
	return started
}

// pass lets pods become ready.
func (f *fleet) pass(seconds float64) {
	f.nextIn, f.askedIn = f.nextIn-seconds, f.askedIn-seconds
	for f.ready < f.asked && (f.nextIn < 0.5 || f.next == f.ready) {
		f.ready, f.next, f.nextIn = f.next, f.asked, f.askedIn
	}
}

// serve gives the ready pods a step's load, and returns how many of its requests are late.
func (f *fleet) serve(s *step, pod *podModel) (late float64) {
	before := f.behind
	f.behind = max(before*s.left, before+(s.load-f.ready*pod.completes)*s.runs)
	if each := (s.load + before) / f.ready; pod.slowdown > 0 && each > 1 && each < pod.slots {
		stretch := pod.stretch(each)
		f.behind = max(f.behind, before+(s.load-f.ready*each/stretch)*s.runs/(1+s.runs*max(0, 1-pod.slowdown)/(stretch*stretch)))
	}
	if f.behind < 1e-3 {
		f.behind = 0
	}
	if s.rate == 0 {
		return 0
	}
	met := s.others + (before+f.behind)/2 + 0.5
	delayed := (met - f.ready*pod.free) / math.Sqrt(s.noise)
	for _, c := range pod.classes {
		room := f.ready * c.room
		if f.ready < f.next {
			room += (f.next - f.ready) * max(0, c.wait-f.nextIn) / pod.run * pod.completes
		}
		// The completions that come in time are random too.
		deviations := min(delayed, (met-room)/math.Sqrt(s.noise+s.randomness*c.unsteady*max(0, room-f.ready*pod.slots)))
		if s.doubt > 0 {
			deviations = max(deviations, (met-room)/s.doubt)
		}
		late += c.share * chance(deviations)
	}
	return late * s.rate * s.seconds
}

// waiting is the requests that the ready pods cannot take now.
func (f *fleet) waiting(s *step, pod *podModel) float64 {
	return max(0, s.load+f.behind-f.ready*pod.full())
}

// chance is about the normal distribution function, with a longer tail: real traffic has one, and rules must differ even where all are rarely late.
func chance(deviations float64) float64 {
	odds := 1 + 0.2*math.Abs(deviations) + 0.04*deviations*deviations
	odds *= odds
	odds *= odds
	odds *= odds
	if deviations > 0 {
		return odds / (1 + odds)
	}
	return 1 / (1 + odds)
}
