package looptest

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
)

// loopWorker is one key of an autoscaler's work queue: its reconciles never overlap, and one follows each change.
type loopWorker struct {
	autoscaler *loopAutoscaler
	revision   *loopRevision
	dice       dice
	cached     [objectKinds][]runtime.Object
	// shown is what the caches show, and shownThen what they showed at the start of the last reconcile.
	shown, shownThen shown

	begin       chan struct{}
	busy, again bool
	later       alarm
	failures    int
	// since is when the work that is not yet done came up. unwritten says that the last write of the replicas failed.
	since, next time.Duration
	unwritten   bool
}

// shown is what an autoscaler's caches show of a revision.
type shown struct {
	ready    int32
	settings *revisionSettings
	// uid is the PodAutoscaler's.
	uid types.UID
}

type workerKey struct{}

func workerOf(ctx context.Context) *loopWorker { return ctx.Value(workerKey{}).(*loopWorker) }

// offset keeps apart the workers that are woken together.
func (w *loopWorker) offset() time.Duration {
	return time.Duration(1+w.revision.number) * 37 * time.Microsecond
}

func (w *loopWorker) enqueue() {
	a := w.autoscaler
	if w.busy {
		w.again = true
		return
	}
	if w.busy = true; !w.unwritten {
		w.since = a.now() - milli
	}
	a.after(w.offset(), w.start)
}

func (w *loopWorker) start() {
	a := w.autoscaler
	if a.stopping {
		return
	}
	w.again, w.shownThen, w.next = false, w.shown, a.now()
	w.begin <- struct{}{}
}

func (w *loopWorker) run() {
	a := w.autoscaler
	ctx := context.WithValue(a.ctx, workerKey{}, w)
	for {
		select {
		case <-w.begin:
			err := a.reconciler.Reconcile(ctx, w.revision.key.String())
			a.after(w.offset(), func() { w.finish(err) })
		case <-ctx.Done():
			return
		}
	}
}

func (w *loopWorker) finish(err error) {
	a := w.autoscaler
	a.counts["reconciles"]++
	a.planResume()
	if requeue, delay := controller.IsRequeueKey(err); requeue {
		w.later.set(a.loop, time.Now().Add(delay), w.enqueue)
	} else if err != nil {
		// The default rate limiter's pause.
		w.later.set(a.loop, time.Now().Add(5*milli<<min(w.failures, 17)), w.enqueue)
		w.failures++
	} else {
		w.failures = 0
	}
	if w.busy = w.again; w.busy {
		if !w.unwritten {
			w.since = w.next
		}
		a.after(w.offset(), w.start)
	}
}
