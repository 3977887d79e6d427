package slots

import (
	"maps"
	"slices"
	"time"

	"github.com/swell/swell/collector"
)

const (
	// While a revision has requests anywhere, each of its activators announces its claims
	// every regularInterval, or every urgentInterval while its own requests wait.
	regularInterval = time.Second
	urgentInterval  = 20 * time.Millisecond
	// claimsLifetime is how long another activator's claims count. It lets one message be lost.
	claimsLifetime = 5 * regularInterval / 2
	// quietAfter is how long the negotiation goes on after the last request.
	quietAfter = 3 * regularInterval
	// answerTimeout is how long we wait for another activator's claims or the echo of our own, before we fall back to fixed shares.
	answerTimeout = 250 * time.Millisecond
)

// negotiation is the state of the exchange of claims. A revision with no requests causes no messages.
type negotiation struct {
	// enabled says that there is somebody to negotiate with, and a limit to negotiate about.
	enabled bool
	peers   map[string]*peer
	// The negotiation is active from since to until.
	since, until time.Time

	// sequence and sentAt are those of our last message.
	sequence uint64
	sentAt   time.Time
	// awaitingEcho holds the next message back until the last one has returned, which paces us to what the bus can carry.
	awaitingEcho bool
	// busDown says that our last message could not be sent, or did not return.
	busDown bool
	// hadRequests says that a request came or went since our last message.
	hadRequests bool
	// sentWaiting says that our last message told of waiting requests.
	sentWaiting bool
}

// peer is the last message of another activator.
type peer struct {
	collector.Claims
	heardAt time.Time
}

// waits reports whether the peer has said lately that its requests wait.
func (p *peer) waits(now time.Time) bool { return p.Waiting > 0 && now.Sub(p.heardAt) < answerTimeout }

func (n *negotiation) othersWait(now time.Time) bool {
	for _, other := range n.peers {
		if other.waits(now) {
			return true
		}
	}
	return false
}

func (n *negotiation) active(now time.Time) bool { return n.enabled && now.Before(n.until) }

// extend keeps the negotiation active for quietAfter more, and reports whether that restarts it.
func (n *negotiation) extend(now time.Time) (restarted bool) {
	restarted = !now.Before(n.until)
	if n.until = now.Add(quietAfter); restarted {
		n.since, n.sentAt, n.awaitingEcho = now, time.Time{}, false
	}
	return restarted
}

// RequestsChanged tells the table that a request has arrived or left.
// While no request waits in any activator and the negotiation is active, it does almost nothing.
func (t *Table) RequestsChanged(now time.Time) {
	t.hadRequests = true
	switch {
	case !t.enabled:
		t.host.Dispatch(now)
	case t.extend(now) || t.host.Demand().Waiting > 0 || t.sentWaiting || t.othersWait(now):
		t.Tick(now)
	}
}

// Hear takes a message from the bus: another activator's claims, or the echo of our own.
func (t *Table) Hear(claims collector.Claims, now time.Time) {
	switch {
	case claims.Source != t.config.Self:
		if t.peers == nil {
			t.peers = map[string]*peer{}
		}
		t.peers[claims.Source] = &peer{claims, now}
		if claims.Busy {
			t.extend(now)
		}
	case claims.Sequence == t.sequence && t.awaitingEcho:
		t.awaitingEcho, t.busDown = false, false
		t.confirmClaims(now)
	}
	t.Tick(now)
}

// Tick brings the table up to date: it sets each pod's limit, dispatches waiting requests, and announces our claims if that is due.
func (t *Table) Tick(now time.Time) {
	maps.DeleteFunc(t.peers, func(_ string, other *peer) bool { return now.Sub(other.heardAt) > claimsLifetime })
	if t.enabled = t.canNegotiate(); t.enabled && t.host.Demand().Requests > 0 {
		t.extend(now)
	}
	if t.awaitingEcho && now.Sub(t.sentAt) > answerTimeout {
		t.awaitingEcho, t.busDown = false, true
	}
	active := t.active(now)
	switch {
	case active && t.allTakePart(now):
		t.chooseClaims(now)
	case !active && t.enabled && t.config.isMember():
		t.useShares(func(pod *Pod) int { return pod.own })
	default:
		t.useShares(func(pod *Pod) int { return pod.fixed })
	}
	t.host.Dispatch(now)
	if active {
		t.announce(now)
	}
}

// canNegotiate is false without a concurrency limit, behind a Service, and when no other activator is listed or heard.
func (t *Table) canNegotiate() bool {
	c := &t.config
	alone := len(c.Activators) == 0 || len(c.Activators) == 1 && c.Activators[0] == c.Self
	return c.HasBus && c.Concurrency > 0 && c.BehindService == 0 && (!alone || len(t.peers) > 0)
}

// allTakePart reports whether all the revision's activators negotiate, or still have time to begin. Knative's never do.
func (t *Table) allTakePart(now time.Time) bool {
	return !t.busDown && t.config.isMember() && (t.allHeard() || now.Sub(t.since) < answerTimeout)
}

func (t *Table) allHeard() bool {
	return !slices.ContainsFunc(t.config.Activators, func(ip string) bool { return ip != t.config.Self && t.peers[ip] == nil })
}

// announce sends our claims if they have changed or are due, and asks for the next tick.
func (t *Table) announce(now time.Time) {
	waits, interval := t.host.Demand().Waiting > 0, regularInterval
	if waits && len(t.config.Usable) > 0 {
		interval = urgentInterval
	}
	changed := !t.busDown && (waits != t.sentWaiting || slices.ContainsFunc(t.config.Usable, func(pod *Pod) bool { return pod.claim != pod.sent }))
	if !t.awaitingEcho && (changed || now.Sub(t.sentAt) >= interval) {
		t.awaitingEcho = t.host.Announce(t.nextMessage(now))
		t.sentAt, t.hadRequests, t.sentWaiting = now, false, waits
		if !t.awaitingEcho && !t.busDown {
			t.busDown = true
			t.Tick(now)
			return
		}
	}
	next := t.sentAt.Add(interval).Sub(now)
	if t.awaitingEcho || now.Sub(t.since) < answerTimeout || t.othersWait(now) {
		next = urgentInterval
	}
	t.host.TickAfter(next)
}

// nextMessage returns our claims, and records them as sent.
func (t *Table) nextMessage(now time.Time) collector.Claims {
	t.sequence++
	demand := t.host.Demand()
	claims := collector.Claims{
		Key: t.config.Key, Source: t.config.Self, Sequence: t.sequence,
		Busy: demand.Requests > 0 || t.hadRequests, Waiting: uint32(demand.Waiting), Slots: make(map[string]uint32, len(t.config.Usable)),
	}
	if demand.Waiting > 0 {
		claims.Waited = max(0, now.Sub(demand.WaitingSince))
	}
	for _, pod := range t.config.Unusable {
		if pod.running > 0 {
			claims.Slots[pod.Address] = uint32(pod.running)
		}
	}
	for _, pod := range t.config.Usable {
		claims.Slots[pod.Address], pod.sent, pod.pending = uint32(max(pod.claim, pod.running)), pod.claim, pod.claim
	}
	return claims
}
