package simulator

import "time"

// cohorts are pods that nothing tells apart. They become ready in the order in which they were asked for.
type cohorts struct {
	asked, ready int32
	starting     []cohort
}

// cohort is the pods of one change.
type cohort struct {
	readyAt time.Duration
	count   int32
}

// scale gives up the youngest pods first, as a Deployment does.
func (p *cohorts) scale(count int32, readyAt time.Duration) {
	if count > p.asked {
		p.starting = append(p.starting, cohort{readyAt, count - p.asked})
	}
	for spare := p.asked - count; spare > 0 && len(p.starting) > 0; {
		last := &p.starting[len(p.starting)-1]
		gone := min(spare, last.count)
		if spare, last.count = spare-gone, last.count-gone; last.count == 0 {
			p.starting = p.starting[:len(p.starting)-1]
		}
	}
	p.asked, p.ready = count, min(p.ready, count)
}

func (p *cohorts) advance(now time.Duration) {
	for len(p.starting) > 0 && p.starting[0].readyAt <= now {
		p.ready += p.starting[0].count
		p.starting = p.starting[1:]
	}
}
