package activator

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/echo"
	"github.com/swell/swell/test/wait"
)

const full = "the activator is full"

// newCrowdedRig has the revision "neighbour" and the given others, all on one pod that takes WebSockets, short requests and /hold.
func newCrowdedRig(t *testing.T, memory int64, names ...string) *rig {
	pods := readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		if websocket.IsWebSocketUpgrade(r) {
			echo.ServeWebSocket(w, r)
		} else {
			named("a", nil)(w, r)
		}
	}))
	r := newRig(t, Revision{Pods: pods}, func(o *Options) { o.Memory = memory })
	for _, name := range append(names, "neighbour") {
		r.set(Revision{Key: collector.Key{Namespace: key.Namespace, Name: name}, Pods: pods})
		r.expect(r.send(r.requestFor(name, "/")), http.StatusOK, "a")
	}
	r.awaitEmpty()
	return r
}

// fill opens up to n WebSockets, and returns those that came before the first refusal.
func (r *rig) fill(revision string, n int) (open []*websocket.Conn) {
	r.t.Helper()
	for range n {
		conn, got := r.dialSocket(revision)
		if conn == nil {
			if got.status != http.StatusServiceUnavailable || got.header.Get("Retry-After") != "1" || !strings.Contains(got.body, full) {
				r.t.Fatalf("got %+v", got)
			}
			break
		}
		// After an echo the connection has its final weight.
		if open = append(open, conn); !echo.Returns(conn, nil) {
			r.t.Fatal("a new WebSocket does not echo")
		}
	}
	return open
}

func TestWebSocketsOfAnyNumberOfRevisionsStopAtTheCeiling(t *testing.T) {
	const room = 100
	for name, c := range map[string]struct{ memory, files int64 }{"of memory": {room * requestWeight, 10_000}, "of open files": {defaultMemory, 2 * room}} {
		t.Run(name, func(t *testing.T) {
			names := []string{"a", "b", "c", "d", "e"}
			r := newCrowdedRig(t, c.memory, names...)
			r.budget.files.ceiling = c.files
			total := 0
			for _, name := range names {
				total += len(r.fill(name, 60))
			}
			if total > room || total < room*9/10 {
				t.Errorf("%d WebSockets are open, and there is room for %d", total, room)
			}
			// The revision with the most WebSockets still gets its short requests.
			for _, name := range []string{"neighbour", "a"} {
				r.expect(r.send(r.requestFor(name, "/")), http.StatusOK, "a")
			}
		})
	}
}

func TestLongRequestsOfManyRevisionsLeaveRoomForAShortOne(t *testing.T) {
	const memory = 140 * (requestWeight + podWeight)
	var names []string
	for i := range 10 {
		names = append(names, fmt.Sprint("flood", i))
	}
	r := newCrowdedRig(t, memory, names...)
	for _, name := range names {
		p := r.pool(collector.Key{Namespace: key.Namespace, Name: name})
		for held, refused := 0, false; !refused; held++ {
			answers := r.send(r.requestFor(name, "/hold?early"))
			wait.For(t, "the request is refused or on the pod", func() bool { return len(answers) > 0 || r.answering(p) > held })
			if refused = len(answers) > 0; refused {
				r.expectRefusal(answers, full)
			}
		}
	}
	if used := r.budget.memory.estimated.Load(); used < memory || used > memory+memory/7 {
		t.Errorf("the requests take %d bytes under a ceiling of %d", used, memory)
	}
	r.expect(r.send(r.requestFor("neighbour", "/")), http.StatusOK, "a")
}

// answering counts the requests whose response has begun.
func (r *rig) answering(p *pool) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for place := p.account.arrivals.Front(); place != nil; place = place.Next() {
		if e := exchangeAt(place); e.wrote.Load() > 0 && e.Err() == nil {
			count++
		}
	}
	return count
}

func TestTheHeaviestRevisionPaysWithItsNewestWaitingRequests(t *testing.T) {
	neighbour := collector.Key{Namespace: key.Namespace, Name: "neighbour"}
	r := newRig(t, Revision{}, func(o *Options) { o.Memory = 11 * requestWeight })
	r.set(Revision{Key: neighbour})
	var flood []<-chan answer
	for i := range 10 {
		flood = append(flood, r.get("/"))
		r.awaitLoad(0, float64(i+1))
	}
	r.expectRefusal(r.get("/"), full)
	r.awaitLoad(0, 10)
	cold := r.send(r.requestFor(neighbour.Name, "/"))
	r.expectRefusal(flood[9], full)
	r.set(Revision{Key: neighbour, Pods: readyPods(newPod(t, named("a", nil)))})
	r.expect(cold, http.StatusOK, "a")
}

func TestABacklogGoesToItsPodsOnlyAsFastAsMemoryAllows(t *testing.T) {
	const backlog = 20
	release := make(chan struct{})
	r := newRig(t, Revision{}, func(o *Options) { o.Memory = (backlog+1)*requestWeight + 4*podWeight })
	var answers []<-chan answer
	for range backlog {
		answers = append(answers, r.get("/hold"))
	}
	r.awaitLoad(0, backlog)
	r.set(Revision{Pods: readyPods(newPod(t, named("a", release)))})
	r.awaitLoad(5, backlog-5)
	r.NoteMemory(r.budget.memory.estimated.Load() - 3*podWeight)
	r.awaitLoad(8, backlog-8)
	close(release)
	for _, a := range answers {
		r.expect(a, http.StatusOK, "a")
	}
}

func TestTheCeilingFollowsTheMeasuredMemory(t *testing.T) {
	const memory = 70 << 20
	r := newCrowdedRig(t, memory, "heavy", "light")
	heavy, light := r.fill("heavy", 20), r.fill("light", 5)
	stillOpen := func(conns []*websocket.Conn) (count int) {
		for _, conn := range conns {
			if echo.Returns(conn, nil) {
				count++
			}
		}
		return count
	}

	r.NoteMemory(memory + 1<<20)
	if opened := r.fill("light", 1); len(opened) != 0 || stillOpen(heavy) != 20 {
		t.Error("just above the ceiling, new WebSockets must be refused and old ones kept")
	}
	r.expect(r.send(r.requestFor("neighbour", "/")), http.StatusOK, "a")

	// A fifth of this is beyond the reserve.
	r.NoteMemory(100 << 20)
	wait.For(t, "the newest WebSocket closes", func() bool { return stillOpen(heavy[19:]) == 0 })
	if old, others := stillOpen(heavy[:12]), stillOpen(light); old != 12 || others != 5 {
		t.Errorf("%d of the 12 oldest WebSockets of the heavy revision are open, and %d of the other's 5", old, others)
	}

	r.NoteMemory(memory / 2)
	if opened := r.fill("light", 1); len(opened) != 1 {
		t.Error("a WebSocket is refused after memory was freed")
	}
}
