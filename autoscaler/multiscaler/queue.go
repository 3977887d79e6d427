package multiscaler

import (
	"math"

	"github.com/swell/swell/collector"
)

const (
	// A queue belongs to fixed clients once the requests present have stayed level over this many answers and seconds.
	fixedAnswers = 10
	fixedSeconds = 1.5
	// turnaround is the seconds that such a client may take to send its next request.
	turnaround = 0.02
	// leastLoad keeps the last pod for a window after a request, however the estimate falls.
	leastLoad = 0.001
)

// queue turns the requests that wait at one activator into offered load: what would run if every request got a slot at once.
type queue struct {
	// ahead is the offered load less the requests that run. A request that joins the queue adds one, one that
	// leaves it takes one away, and both fade within a service time. So waiting moves load in time and adds none.
	ahead, waiting float64
	// present has been the requests running and waiting for these answers and seconds.
	present, answers, seconds float64
}

// offered returns the average over the seconds in which the totals changed as given. The service time is 0 if it is unknown.
func (q *queue) offered(change collector.Totals, seconds, waiting, service float64) float64 {
	joined := waiting - q.waiting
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
	before, faded := q.ahead, -math.Expm1(-seconds/service)
	q.ahead += (joined*service/seconds - before) * faded
	extra := min(service*(joined-(q.ahead-before)), change.WaitingSeconds)
	return max(change.RunningSeconds+extra, min(change.RequestSeconds(), leastLoad*seconds)) / seconds
}

// fixed reports whether each answer brings the next request. The queue then hides how much more its clients would send.
func (q *queue) fixed() bool { return q.answers >= fixedAnswers && q.seconds >= fixedSeconds }

func (q *queue) watch(change collector.Totals, seconds, waiting float64) {
	present := change.RequestSeconds() / seconds
	if waiting == 0 || math.Abs(present-q.present) > 0.5+turnaround*change.Completions/seconds {
		q.present, q.answers, q.seconds = present, 0, 0
		return
	}
	q.answers, q.seconds = q.answers+change.Completions, q.seconds+seconds
}
