package activator

import (
	"net"
	"slices"
	"time"

	"github.com/swell/swell/collector"
)

// retirement is how long a pod that is about to be deleted gets no requests. If it is still there then, the plan has changed.
const retirement = 10 * time.Second

// Answer retires the pods that the survey names, and says which ones are busy.
func (a *Activator) Answer(survey collector.Survey) collector.Occupancy {
	occupancy := collector.Occupancy{}
	p := a.pool(survey.Key)
	if p == nil {
		return occupancy
	}
	retire := slices.Sorted(slices.Values(survey.Retire))
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, pod := range p.pods {
		host, _, _ := net.SplitHostPort(address) // One that is no address matches no pod.
		if pod.running > 0 {
			occupancy[host] += float64(pod.running)
		}
		if _, found := slices.BinarySearch(retire, host); found {
			pod.retired = time.Now().Add(retirement)
		}
	}
	if len(retire) > 0 {
		p.rebalance()
		time.AfterFunc(retirement, p.refresh)
	}
	return occupancy
}

// withoutRetired leaves at least one pod.
func withoutRetired(pods []*pod, now time.Time) []*pod {
	retired := func(pod *pod) bool { return now.Before(pod.retired) }
	if !slices.ContainsFunc(pods, func(pod *pod) bool { return !retired(pod) }) {
		return pods
	}
	return slices.DeleteFunc(pods, retired)
}
