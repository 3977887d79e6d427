package estimate

import (
	"math"
	"time"

	"github.com/swell/swell/autoscaler/internal/tuning"
	"github.com/swell/swell/collector"
)

// queue turns the requests that wait at one activator into offered load: what would run if every request got a slot at once.
type queue struct {
	// ahead is the offered load less the requests that run. A request that joins the queue adds one, one that
	// leaves it takes one away, and both fade within a service time. So waiting moves load in time and adds none.
	ahead, waiting float64
	// The number of in-flight requests has stayed at present for this many answers and seconds.
	present, answers, seconds float64
}

// offered returns the average over the seconds in which the totals changed as given. The service time is 0 if it is unknown.
func (q *queue) offered(change collector.Totals, seconds, waiting, service float64, startup time.Duration) float64 {
	joined, leastLoad := waiting-q.waiting, tuning.Values.Queue.LeastLoad
	q.waiting = waiting
	q.watch(change, seconds, waiting)
	if service == 0 || q.fixed() {
		q.ahead = waiting
		return change.RequestSeconds() / seconds
	}
	if change.WaitingSeconds == 0 && waiting == 0 && math.Abs(q.ahead) < leastLoad {
		q.ahead = 0
		return change.RunningSeconds / seconds
	}
	fading := service
	if change.RunningSeconds == 0 {
		// A batch that wakes the revision must not look like the first second of a lasting load.
		fading = max(service, tuning.Values.Queue.ColdSpreadShare*startup.Seconds())
	}
	before, faded := q.ahead, -math.Expm1(-seconds/fading)
	q.ahead += (joined*fading/seconds - before) * faded
	extra := min(service*(joined-(q.ahead-before)), change.WaitingSeconds)
	return max(change.RunningSeconds+extra, min(change.RequestSeconds(), leastLoad*seconds)) / seconds
}

// fixed reports whether each answer brings the next request. The queue then hides how much more its clients would send.
func (q *queue) fixed() bool {
	return q.answers >= tuning.Values.Queue.FixedClientAnswers && q.seconds >= tuning.Values.Queue.FixedClientSeconds
}

// watch counts how long the number of in-flight requests has stayed level while some of them wait.
func (q *queue) watch(change collector.Totals, seconds, waiting float64) {
	present := change.RequestSeconds() / seconds
	if waiting == 0 || math.Abs(present-q.present) > 0.5+tuning.Values.Queue.TurnaroundSeconds*change.Completions/seconds {
		q.present, q.answers, q.seconds = present, 0, 0
		return
	}
	q.answers, q.seconds = q.answers+change.Completions, q.seconds+seconds
}
