package shadow

import (
	"cmp"
	"time"
)

// firstGuess is a pod's start until a real one has been seen. It is the simulator's default.
const firstGuess = 10 * time.Second

// pods are those that Swell would have. Each takes as long to start as Knative's last did.
type pods struct {
	ready int32
	// starting holds when each group was asked for, oldest first.
	starting []cohort
	startup  time.Duration
	// rising is since when Knative has waited for a pod to become ready. It is zero while it waits for none.
	rising time.Time
}

type cohort struct {
	pods  int32
	asked time.Time
}

func (p *pods) asked() int32 {
	count := p.ready
	for _, c := range p.starting {
		count += c.pods
	}
	return count
}

// learn times the real pods.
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
	for len(p.starting) > 0 && now.Sub(p.starting[0].asked) >= cmp.Or(p.startup, firstGuess) {
		p.ready, p.starting = p.ready+p.starting[0].pods, p.starting[1:]
	}
}

// scale gives up the youngest first.
func (p *pods) scale(count int32, now time.Time) {
	more := count - p.asked()
	for more < 0 && len(p.starting) > 0 {
		last := len(p.starting) - 1
		if more += p.starting[last].pods; more > 0 {
			p.starting[last].pods = more
			return
		}
		p.starting = p.starting[:last]
	}
	if more > 0 {
		p.starting = append(p.starting, cohort{more, now})
	} else {
		p.ready += more
	}
}

// mirror makes them the real ones.
func (p *pods) mirror(o *Observed, now time.Time) {
	p.ready, p.starting = min(o.Ready, o.Replicas), nil
	p.scale(o.Replicas, now)
}
