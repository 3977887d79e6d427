package simulator

import (
	"time"

	"github.com/swell/swell/autoscaler/internal/owner"
)

// podCounts is a revision's pods as numbers. The time of a starting pod is when it will be ready.
type podCounts struct {
	asked, ready int32
	starting     owner.StartingPods
}

// scale removes starting pods before ready ones.
func (p *podCounts) scale(count int32, readyAt time.Duration) {
	p.starting.Resize(count-p.ready, start.Add(readyAt))
	p.asked, p.ready = count, min(p.ready, count)
}

func (p *podCounts) advance(now time.Duration) {
	if p.starting.Count() > 0 {
		p.ready += p.starting.Finish(start.Add(now))
	}
}

// nextReady is when the next pod becomes ready.
func (p *podCounts) nextReady() time.Duration {
	if p.starting.Count() == 0 {
		return never
	}
	return p.starting.Oldest().Sub(start)
}
