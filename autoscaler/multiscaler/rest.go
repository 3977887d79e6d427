package multiscaler

// state says whether beats decide a revision.
type state uint8

const (
	awake state = iota
	// A resting revision costs no time. Beats would find nothing new in it until
	// a report or a target comes for it, or the absence of sources changes.
	resting
	forgotten
)

// mayRest follows a beat. It reports whether the time alone can change nothing that the decider is given, or makes of it.
func (r *revision) mayRest(absent absence) bool {
	switch {
	case len(r.load.lanes) > 0 || len(r.load.cursors) > 0 || r.scrapesDue() || len(r.startup.pending) > 0:
		return false
	case r.status.Load.Missing != "" && absent.silent == "": // Only silence has no end by the clock.
		return false
	case r.memory != nil && (r.memory.recall.Again || !r.memory.recall.Until.IsZero()):
		return false
	}
	return r.decider.AtRest()
}

func (r *revision) rest() {
	r.state, r.load.lanes, r.load.cursors = resting, nil, nil
	r.load.windows.Compact()
}

// catchUp leaves a resting revision as all the beats that it skipped would have.
func (r *revision) catchUp(last beat) {
	if r.state == resting && r.watched.Before(last.at) {
		r.age(last.at)
		r.decide(r.decider.Beat, last.absent, last.at)
	}
}

// rouse must come before anything about a revision changes.
func (m *Multiscaler) rouse(r *revision) {
	if r.state == resting {
		r.catchUp(m.lastBeat)
		r.state, m.awake = awake, append(m.awake, r)
	}
}
