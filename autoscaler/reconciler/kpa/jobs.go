package kpa

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// parallelJobs bounds the jobs that work at once. More would use up their time limits in the API client's rate limiter.
const parallelJobs = 16

// jobRunner does slow work on a revision's pods outside the reconcile workers, so that no wake-up waits for it.
type jobRunner struct {
	// inTerm runs work with a context that ends when this replica stops being the revision's writer.
	inTerm func(ctx context.Context, key string, work func(context.Context) error) error
	// enqueue asks for a reconcile of the revision.
	enqueue func(types.NamespacedName)
	slots   chan struct{}
}

func newJobRunner(leases *leases, enqueue func(types.NamespacedName)) jobRunner {
	return jobRunner{leases.inTerm, enqueue, make(chan struct{}, parallelJobs)}
}

// job is one piece of such work. Only its revision's reconciles call its methods.
type job struct {
	stop      context.CancelFunc
	cancelled bool
	done      chan struct{}
	// cutOff says that the job was stopped or the term ended. It may be read once done is closed.
	cutOff error
}

// start runs work in the background, lets pause pass, and then asks for a reconcile. The job outlives ctx.
func (r jobRunner) start(ctx context.Context, key types.NamespacedName, pause time.Duration, work func(context.Context)) *job {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	j := &job{stop: stop, done: make(chan struct{})}
	go func() {
		defer stop()
		j.cutOff = r.run(ctx, key, work)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		close(j.done)
		r.enqueue(key)
	}()
	return j
}

func (r jobRunner) run(ctx context.Context, key types.NamespacedName, work func(context.Context)) error {
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return r.inTerm(ctx, key.String(), func(ctx context.Context) error {
		if ctx.Err() == nil {
			work(ctx)
		}
		return ctx.Err()
	})
}

// cancel stops the job without waiting for it. Even if it has ended already, it no longer counts as completed.
func (j *job) cancel() {
	j.cancelled = true
	j.stop()
}

// state reports whether the job has ended, and if so, whether it did all its work.
func (j *job) state() (ended, completed bool) {
	select {
	case <-j.done:
		return true, j.cutOff == nil && !j.cancelled
	default:
		return false, false
	}
}
