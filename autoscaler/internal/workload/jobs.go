package workload

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// parallelJobs bounds the jobs that work at once. More would use up their time limits in the API client's rate limiter.
const parallelJobs = 16

// Jobs does slow work on a workload's pods outside the reconcile workers, so that no cold start waits for it.
// Its copies share one limit of parallel jobs.
type Jobs struct {
	// InTerm runs work with a context that ends when this autoscaler stops being the workload's writer.
	InTerm func(ctx context.Context, key string, work func(context.Context) error) error
	// Enqueue asks for a reconcile of the workload.
	Enqueue func(types.NamespacedName)
	slots   chan struct{}
}

// NewJobs ties each job to a term of its workload's lease.
func NewJobs(leases *Leases, enqueue func(types.NamespacedName)) Jobs {
	return Jobs{leases.InTerm, enqueue, make(chan struct{}, parallelJobs)}
}

// job is one piece of such work. Only its workload's reconciles call its methods.
type job struct {
	stop      context.CancelFunc
	cancelled bool
	done      chan struct{}
	// cutOff says that the job was stopped or the term ended. It may be read once done is closed.
	cutOff error
}

// start runs work in the background, lets pause pass, and then asks for a reconcile. The job outlives ctx.
func (r Jobs) start(ctx context.Context, key types.NamespacedName, pause time.Duration, work func(context.Context)) *job {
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
		r.Enqueue(key)
	}()
	return j
}

func (r Jobs) run(ctx context.Context, key types.NamespacedName, work func(context.Context)) error {
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return r.InTerm(ctx, key.String(), func(ctx context.Context) error {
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
