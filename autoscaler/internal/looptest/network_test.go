package looptest

import (
	"cmp"
	"slices"
	"time"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/intake"
)

// leadLasts is the bus's.
const leadLasts = 2500 * milli

// node is a process on the network. offNATS counts the faults that cut it off from NATS.
type node struct {
	dead    bool
	offNATS int
}

func (l *loop) linked(from, to *node) bool {
	return l.natsDown == 0 && from.offNATS == 0 && to.offNATS == 0 && !to.dead
}

// transmit carries a message over NATS, and reports whether it arrives promptly.
func (l *loop) transmit(from, to *node, deliver func()) (prompt bool) {
	if !l.linked(from, to) {
		return false
	}
	if l.lossy > 0 && l.chance(0.5) {
		l.counts["message lost"]++
		return false
	}
	delay := l.between(milli/10, 3*milli)
	if l.delaying > 0 {
		delay = l.between(milli, 5*time.Second)
	}
	l.after(delay, deliver)
	if l.repeating > 0 && l.chance(0.5) {
		l.counts["message repeated"]++
		l.after(delay+l.between(0, 3*time.Second), deliver)
	}
	return l.delaying == 0
}

// publishLoad sends a batch to every autoscaler, and calls arrived for each that gets it.
func (l *loop) publishLoad(from *node, batch collector.Batch, arrived func(*loopAutoscaler)) {
	slices.SortFunc(batch.Reports, func(a, b collector.Report) int { return cmp.Compare(a.Key.Name, b.Key.Name) })
	messages, err := batch.Encode()
	if err != nil {
		l.fail("cannot encode %+v: %v", batch, err)
		return
	}
	decoded, dropped, err := collector.DecodeBatch(messages[0])
	if err != nil || dropped != nil {
		l.fail("cannot decode %+v: %v, %v", batch, err, dropped)
	}
	l.counts["batches"]++
	for _, a := range l.autoscalers {
		prompt := l.transmit(from, &a.node, func() {
			a.own.Scaler.Receive(decoded, time.Now())
			a.planResume()
			arrived(a)
		})
		if !prompt && l.linked(from, &a.node) {
			l.garbled = l.now()
		}
	}
}

func (a *loopAutoscaler) announce() {
	leads := a.candidate.Held()
	slices.SortFunc(leads, func(a, b collector.Lead) int { return cmp.Compare(a.Lease, b.Lease) })
	for _, lead := range leads {
		for _, to := range a.activators {
			if !a.transmit(&a.node, &to.node, func() { to.leads[lead.Lease] = a.now() }) && a.delaying > 0 || a.repeating > 0 {
				a.garbled = a.now() + 5*time.Second // A late lead keeps the socket shut.
			}
		}
	}
}

func (v *loopActivator) led() bool {
	heard := 0
	for _, at := range v.leads {
		if v.now()-at <= leadLasts {
			heard++
		}
	}
	return heard == len(v.leases) && v.linked(&v.node, &v.node)
}

// sendSamples goes over the socket to any one autoscaler, which passes each on to the holder that it knows of.
func (v *loopActivator) sendSamples(batch collector.Batch) {
	stats := v.socket.Stats(batch)
	if v.led() || v.offSocket > 0 || len(stats) == 0 || len(v.autoscalers) == 0 {
		return
	}
	if v.peer == nil || v.peer.stopping {
		v.peer = oneOf(v.dice, v.autoscalers...)
	}
	var samples []collector.Sample
	for _, stat := range stats {
		samples = append(samples, intake.Sample(stat))
	}
	slices.SortFunc(samples, func(a, b collector.Sample) int { return cmp.Compare(a.Key.Name, b.Key.Name) })
	for _, sample := range samples {
		peer := v.peer
		v.after(v.between(milli/10, 3*milli), func() {
			peer.receiveSample(sample)
			_, holder, held := peer.candidate.Holder(sample.Key)
			for _, a := range v.autoscalers {
				if !held && !peer.stopping && a != peer && a.name == holder {
					v.counts["sample forwarded"]++
					v.after(milli, func() { a.receiveSample(sample) })
				}
			}
		})
	}
}

func (a *loopAutoscaler) receiveSample(sample collector.Sample) {
	if !a.stopping {
		a.own.Scaler.ReceiveSample(sample, time.Now())
		a.planResume()
	}
}
