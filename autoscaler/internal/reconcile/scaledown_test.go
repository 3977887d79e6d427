package reconcile

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/swell/swell/collector"
)

// surveyTimeout is how long a survey may take.
const surveyTimeout = 500 * time.Millisecond

// slowSurveys makes each survey take all the time that it may.
func (w *world) slowSurveys() *world {
	w.own.victims.Survey = func(ctx context.Context, survey collector.Survey, expected int) collector.Occupancy {
		<-ctx.Done()
		return w.survey(ctx, survey, expected)
	}
	return w
}

// The clock is virtual, so it moves only if a reconcile waits for something.
func TestNoReconcileWaitsForAScaleDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shrinking []*world
		sleeper := newWorld(t, state{active: inactive, mode: proxy, load: 1})
		began := time.Now()
		for range 32 { // Twice the controller's workers, and twice the jobs that run at once.
			w := newWorld(t, fourPods(15)).slowSurveys()
			jobs := sleeper.own.victims.Jobs // Its copies share the limit of parallel jobs.
			jobs.Enqueue = w.own.victims.Jobs.Enqueue
			w.own.victims.Jobs = jobs
			w.reconcileOnce()
			shrinking = append(shrinking, w)
		}
		if got := sleeper.reconcileOnce(); !slices.Contains(got, scaleTo(1)) || time.Since(began) > 0 {
			t.Errorf("the wake-up wrote %q after %v", got, time.Since(began))
		}
		time.Sleep(time.Minute)
		for i, w := range shrinking {
			if got := w.reconcileOnce(); len(w.enqueued) != 1 || !slices.Contains(got, scaleTo(2)) {
				t.Errorf("scale-down %d asked for %d reconciles, and wrote %q", i, len(w.enqueued), got)
			}
		}
	})
}

func TestAScaleDownFollowsTheLoadThatItFindsAfterItsSurvey(t *testing.T) {
	// The count is to fall from 4 to 2 when the load changes.
	for name, c := range map[string]struct {
		load float64
		// want is the first write of the count, if any, and marked the pods that have a mark then.
		want, marked string
	}{
		"the load is back":         {load: 40},
		"it is higher than ever":   {load: 60, want: scaleTo(6)},
		"part of it is back":       {load: 30, want: scaleTo(3), marked: "3"},
		"it is the same as before": {load: 15, want: scaleTo(2), marked: "23"},
	} {
		// It changes during the first survey, during the second, or after the marks but before the next reconcile.
		for _, after := range []time.Duration{surveyTimeout / 2, 3 * surveyTimeout / 2, 3 * surveyTimeout} {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, fourPods(15)).slowSurveys()
				writes := w.reconcileOnce()
				time.Sleep(after)
				w.load = c.load
				for i := 0; i < 5 && !scales(writes); i++ {
					if writes = w.reconcileOnce(); i == 0 && c.load > 40 && !scales(writes) {
						t.Errorf("%s after %v: the growth waited", name, after)
					}
					time.Sleep(time.Minute)
				}
				var got, marked string
				if scales(writes) {
					got = writes[0]
				}
				for name := range strings.SplitSeq("0123", "") {
					if len(w.pod(name).Annotations) > 0 {
						marked += name
					}
				}
				// Growth goes first, and the marks come off in the reconcile that it causes.
				if got != c.want || marked != c.marked && c.load <= 40 {
					t.Errorf("%s after %v: wrote %q with the pods %q marked, want %q with %q", name, after, got, marked, c.want, c.marked)
				}
			})
		}
	}
}

func TestALoadThatKeepsFallingDoesNotStartTheSurveyAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, fourPods(25)).slowSurveys()
		w.reconcileOnce()
		w.load = 15
		w.reconcileOnce()
		time.Sleep(time.Minute)
		if got := w.reconcileOnce(); !slices.Contains(got, scaleTo(3)) {
			t.Errorf("got %q, want the step that the victims were picked for", got)
		}
	})
}

// Once the revision is inactive, its count stays until the last pod goes.
func TestARevisionStaysActiveUntilItIsDownToItsLastPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fourPods(0)
		s.unreachable, s.age = true, hour
		w := newWorld(t, s).slowSurveys()
		if got := w.reconcileOnce(); len(got) > 0 {
			t.Errorf("got %q during the survey", got)
		}
		time.Sleep(time.Minute)
		if got := w.reconcileOnce(); !slices.Contains(got, scaleTo(1)) || !w.written.IsInactive() {
			t.Errorf("got %q after the survey", got)
		}
	})
}

func TestVictimsOfAnEarlierTermArePickedAgain(t *testing.T) {
	for name, endTerm := range map[string]func(w *world, cancel context.CancelFunc){
		"the term ends during the survey": func(_ *world, cancel context.CancelFunc) { cancel() },
		"it follows after the survey": func(w *world, _ context.CancelFunc) {
			time.Sleep(time.Minute)
			if err := w.own.ObserveKind(w.context(), w.pa); err != nil {
				w.t.Fatal(err)
			}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, fourPods(15)).slowSurveys()
			term, cancel := context.WithCancel(t.Context())
			defer cancel()
			always := w.own.victims.Jobs.InTerm
			w.own.victims.Jobs.InTerm = func(_ context.Context, _ string, work func(context.Context) error) error { return work(term) }
			w.reconcileOnce()
			endTerm(w, cancel)
			time.Sleep(time.Minute)
			w.own.victims.Jobs.InTerm = always
			if got := w.reconcileOnce(); scales(got) {
				t.Errorf("%s: got %q with no new survey", name, got)
			}
			time.Sleep(time.Minute)
			if got := w.reconcileOnce(); !slices.Contains(got, scaleTo(2)) {
				t.Errorf("%s: got %q after the new survey", name, got)
			}
		})
	}
}
