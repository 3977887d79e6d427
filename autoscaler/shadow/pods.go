package shadow

import (
	"cmp"
	"time"

	"github.com/swell/swell/autoscaler/internal/owner"
)

// firstGuess is the pod start-up time until a real one has been measured. It is the simulator's default.
const firstGuess = 10 * time.Second

// pods are those that Swell would have. Each takes as long to start as Knative's last did.
type pods struct {
	ready int32
	// The time of a starting pod is when it was asked for.
	starting owner.StartingPods
	startup  time.Duration
	// rising is when Knative began to wait for a pod to become ready. It is zero while it waits for none.
	rising time.Time
}

func (p *pods) asked() int32 { return p.ready + p.starting.Count() }

// learn measures the start-up time of the real pods.
func (p *pods) learn(before, after *Observed, now time.Time) {
	if after.Ready > before.Ready && !p.rising.IsZero() {
		p.startup, p.rising = now.Sub(p.rising), time.Time{}
	}
	if after.Ready >= after.Replicas {
		p.rising = time.Time{}
	} else if after.Replicas > before.Replicas && p.rising.IsZero() {
		p.rising = now
	}
}

func (p *pods) advance(now time.Time) {
	p.ready += p.starting.Finish(now.Add(-cmp.Or(p.startup, firstGuess)))
}

// scale removes starting pods before ready ones.
func (p *pods) scale(count int32, now time.Time) {
	p.starting.Resize(count-p.ready, now)
	p.ready = min(p.ready, count)
}

// mirror copies Knative's counts.
func (p *pods) mirror(o *Observed, now time.Time) {
	p.ready, p.starting = min(o.Ready, o.Replicas), owner.StartingPods{}
	p.scale(o.Replicas, now)
}
