package activator

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/swell/swell/activator/internal/slots"
	"github.com/swell/swell/collector"
)

// retirement is how long a pod that is about to be deleted gets no requests. If it still exists then, the scale-down was cancelled.
const retirement = 10 * time.Second

// listing is the part of Pods in which an address appears.
type listing int

const (
	unlisted listing = iota
	starting
	ready
	// service stands for all the ready pods, behind one address.
	service
)

func (p *Pods) listings() map[string]listing {
	listed := map[string]listing{}
	for _, address := range p.Starting {
		listed[address] = starting
	}
	for _, address := range p.Ready {
		listed[address] = ready
	}
	if p.Service != "" && len(p.Ready) > 0 {
		listed[p.Service] = service
	}
	return listed
}

type pod struct {
	slots.Pod
	listing listing
	// passed says that the pod has passed a probe, and that no dial has failed since.
	passed bool
	// meshed says that its last probe failed as it would behind a mesh.
	meshed bool
	// stopProbe is set while the pod is being probed.
	stopProbe    context.CancelFunc
	retiredUntil time.Time
}

// podSet knows which of a revision's pods may get requests: those that are listed, have passed a probe and are not retired.
type podSet struct {
	// mu is the pool's lock. changed is called under it when a probe has a new result.
	mu      *sync.Mutex
	changed func()
	probe   prober
	// queue decides how often to probe.
	queue *requestQueue
	// trustReady lets a pod that turns ready skip its probe.
	trustReady bool

	// all has the listed pods by address, and unlisted ones while requests still run on them.
	all map[string]*pod
	// usable is sorted by address.
	usable []*pod
}

// list takes a new list of the revision's pods.
func (s *podSet) list(listed map[string]listing) {
	if s.all == nil {
		s.all = map[string]*pod{}
	}
	for address := range listed {
		if s.all[address] == nil {
			s.all[address] = &pod{Pod: slots.Pod{Address: address}}
		}
	}
	for address, pod := range s.all {
		was := pod.listing
		pod.listing = listed[address]
		switch {
		case pod.listing == was:
		case pod.listing != ready:
			pod.passed, pod.meshed = false, false
		case s.trustReady:
			pod.passed = true
		}
		s.dropIfDone(pod)
	}
}

func (s *podSet) dropIfDone(pod *pod) {
	if pod.listing == unlisted && pod.Running() == 0 {
		s.setProbing(pod, false)
		delete(s.all, pod.Address)
	}
}

// selectUsable sets s.usable, and probes the pods that are wanted but have not passed. It returns the pods for the slot table.
// The Service is wanted only if a mesh is in the way and no pod can be reached directly.
func (s *podSet) selectUsable(serviceOnly bool, now time.Time) (usable, unusable []*slots.Pod) {
	direct, meshed := false, serviceOnly
	for _, pod := range s.all {
		direct = direct || pod.passed && pod.listing != service
		meshed = meshed || pod.meshed && pod.listing == ready
	}
	s.usable = s.usable[:0]
	for _, pod := range s.all {
		wanted := pod.listing != unlisted && !serviceOnly
		if pod.listing == service {
			wanted = meshed && !direct
		}
		s.setProbing(pod, wanted && !pod.passed)
		if wanted && pod.passed {
			s.usable = append(s.usable, pod)
		}
	}
	slices.SortFunc(s.usable, byAddress)
	s.usable = withoutRetired(s.usable, now)

	usable = make([]*slots.Pod, len(s.usable))
	for _, pod := range s.all {
		if i, found := slices.BinarySearchFunc(s.usable, pod, byAddress); found {
			usable[i] = &pod.Pod
		} else {
			unusable = append(unusable, &pod.Pod)
		}
	}
	return usable, unusable
}

func byAddress(a, b *pod) int { return cmp.Compare(a.Address, b.Address) }

// withoutRetired removes the retired pods, unless that would leave none.
func withoutRetired(pods []*pod, now time.Time) []*pod {
	retired := func(pod *pod) bool { return now.Before(pod.retiredUntil) }
	if !slices.ContainsFunc(pods, func(pod *pod) bool { return !retired(pod) }) {
		return pods
	}
	return slices.DeleteFunc(pods, retired)
}

func (s *podSet) viaService() bool { return len(s.usable) > 0 && s.usable[0].listing == service }

// Running returns how many requests run at an address of a revision, even if the address is no longer listed.
func (a *Activator) Running(key collector.Key, address string) int {
	p := a.pool(key)
	if p == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if pod := p.pods.all[address]; pod != nil {
		return pod.Running()
	}
	return 0
}

// Answer stops sending requests to the pods that the survey retires, and returns the requests on each pod that has any.
func (a *Activator) Answer(survey collector.Survey) collector.Occupancy {
	occupancy := collector.Occupancy{}
	p := a.pool(survey.Key)
	if p == nil {
		return occupancy
	}
	retire := slices.Sorted(slices.Values(survey.Retire))
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, pod := range p.pods.all {
		host, _, _ := net.SplitHostPort(address) // A malformed address gives "", which matches no pod.
		if pod.Running() > 0 {
			occupancy[host] += float64(pod.Running())
		}
		if _, found := slices.BinarySearch(retire, host); found {
			pod.retiredUntil = time.Now().Add(retirement)
		}
	}
	if len(retire) > 0 {
		p.rebalance()
		time.AfterFunc(retirement, p.refresh)
	}
	return occupancy
}
