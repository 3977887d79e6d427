package ledger

import (
	"time"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/internal/owner"
	"github.com/swell/swell/autoscaler/multiscaler"
)

// model estimates what Knative would have done with one revision's traffic. The policy classic, which gives
// Knative's answers, scales imaginary pods. It sees the requests that would have been in flight with those pods.
type model struct {
	// coming is the real traffic of the next two seconds to play.
	coming  [2]second
	queue   queue
	windows decider.Windows
	decider *decider.Decider
	lastPod owner.LastPod
	// lastLoad is the end of the last second with any load.
	lastLoad time.Time

	ready int32
	// The time of a starting pod is when it was asked for.
	starting owner.StartingPods
	startup  time.Duration
}

// second is one second of real traffic. Its running and present requests are averages, and present includes those that wait.
type second struct {
	running, present float64
	arrivals, timed  float64
}

// outcome is what one second's timed requests would have met.
type outcome struct{ judged, late, cold float64 }

func newModel(spec decider.Spec, replicas, ready int32, now time.Time) *model {
	m := &model{
		decider: decider.New(decider.Input{Spec: spec, Replicas: replicas, Now: now}, replicas),
		lastPod: owner.LastPod{Established: true}, lastLoad: now, ready: ready,
	}
	m.starting.Resize(replicas-ready, now)
	return m
}

// newIdleModel starts from the least count, after a window without load.
func newIdleModel(spec decider.Spec, now time.Time) *model {
	m := newModel(spec, spec.Bound(0), spec.Bound(0), now)
	m.observe(&spec, decider.Span{From: now.Add(-spec.StableWindow), To: now})
	return m
}

func (m *model) asked() int32 { return m.ready + m.starting.Count() }

// add spreads traffic over the second before its report. next is the start of the next second to play.
func (m *model) add(traffic *multiscaler.Traffic, next time.Time) {
	m.startup = traffic.Startup
	later := min(max(traffic.Now.Sub(next).Seconds()-1, 0), 1)
	for i, share := range [2]float64{1 - later, later} {
		s := &m.coming[i]
		s.running += share * traffic.RunningSeconds
		s.present += share * traffic.RequestSeconds()
		s.arrivals += share * traffic.Arrivals
		if traffic.Timed {
			s.timed += share * traffic.Arrivals
		}
	}
}

// play moves the model through the second that starts at from.
func (m *model) play(settings *Settings, runs *runs, from time.Time) outcome {
	spec, traffic, to := &settings.Knative, m.coming[0], from.Add(time.Second)
	m.coming = [2]second{m.coming[1]}
	m.ready += m.starting.Finish(from.Add(-m.startup))

	present := m.queue.pass(traffic, slots(settings, m.ready), runs.seconds())
	met := m.meet(settings, runs, traffic.timed, present, from)
	span := decider.Span{From: from, To: to, Load: present}
	if spec.Metric == decider.RPS {
		span.Load = traffic.arrivals
	}
	m.observe(spec, span)
	if to.Unix()%int64(decider.Beat/time.Second) == 0 {
		m.decide(settings, m.decider.Beat, to)
	} else if m.asked() == 0 {
		m.decide(settings, m.decider.React, to)
	}
	return met
}

// observe adds load to the windows. As in Knative, idle time counts only where there is a pod to scrape.
func (m *model) observe(spec *decider.Spec, span decider.Span) {
	if span.Load > 0 {
		m.lastLoad = span.To
	}
	if span.Load > 0 || m.ready > 0 && spec.BurstCapacity >= 0 {
		m.windows.Add(*spec, span)
	}
}

func (m *model) decide(settings *Settings, step func(decider.Input) decider.Decision, now time.Time) {
	in := decider.Input{Spec: settings.Knative, Replicas: m.asked(), Ready: m.ready, Now: now}
	in.Load.Stable, in.Load.Panic = m.windows.Averages(in.Spec, now, nil)
	count := m.lastPod.Keep(m.lastPod.Observe(in.Spec, m.ready), settings.Retention, step(in).Count, in.Replicas, now).Count
	m.starting.Resize(count-m.ready, now)
	m.ready = min(m.ready, count)
}

// meet returns the outcome for requests that arrive while the given number are present.
func (m *model) meet(settings *Settings, runs *runs, arrivals, present float64, now time.Time) outcome {
	met := outcome{judged: arrivals}
	if arrivals == 0 {
		return met
	}
	if m.ready == 0 {
		met.cold = arrivals
	}
	// Under a latency objective a request may wait for what a usual run leaves, and one that ran too long is late anyway.
	allowed, slow := usualWait.Seconds(), 0.0
	if objective := settings.Objective; objective.Latency {
		allowed, slow = max(objective.Within.Seconds()-runs.seconds(), 0), runs.slowShare()
	} else if objective.IsSet() {
		allowed = objective.Within.Seconds()
	}
	pods := m.ready
	if m.starting.Count() > 0 && m.starting.Oldest().Add(m.startup).Sub(now).Seconds() <= allowed {
		pods = m.asked()
	} else if m.asked() == 0 && m.startup.Seconds() <= allowed {
		pods = 1
	}
	met.late = arrivals * (slow + (1-slow)*waitsLonger(allowed, present, slots(settings, pods), runs.seconds()))
	return met
}

// idle reports whether the model has nothing left that newIdleModel would not give.
func (m *model) idle(spec *decider.Spec, now time.Time) bool {
	return m.coming == [2]second{} && now.Sub(m.lastLoad) > spec.StableWindow && m.ready == spec.Bound(0) && m.starting.Count() == 0
}
