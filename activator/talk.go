package activator

import (
	"maps"
	"slices"
	"time"

	"github.com/swell/swell/collector"
)

const (
	// While a revision has requests anywhere, each of its activators speaks every heartbeat, and every urgentBeat while its own wait.
	heartbeat  = time.Second
	urgentBeat = 20 * time.Millisecond
	// Claims count for claimsLast, and the talk goes on for quietAfter after the last request.
	claimsLast, quietAfter = 5 * heartbeat / 2, 3 * heartbeat
	// patience is how long we wait for another's answer or our own echo, before we fall back to fixed shares.
	patience = 250 * time.Millisecond
)

// Link connects an activator to the others.
type Link struct {
	// IP is this activator's own.
	IP string
	// Announce sends claims to all activators, this one too. It must not block, and reports false if it cannot send.
	Announce func(collector.Claims) bool
}

// Join makes the activator lend and borrow slots. The caller passes all claims to Hear, in the order in which they came.
func (a *Activator) Join(link Link) {
	a.link.Store(&link)
	for _, p := range a.allPools() {
		p.refresh()
	}
}

// Hear takes one activator's claims.
func (a *Activator) Hear(claims collector.Claims) {
	if p := a.pool(claims.Key); p != nil {
		p.hear(claims, time.Now())
	}
}

// talk is a pool's side of the conversation. Nothing is said of a revision that has no requests.
type talk struct {
	peers map[string]*peer
	// It goes on from since to until.
	since, until time.Time
	timer        *time.Timer

	// One message is under way at a time, which paces them to what NATS can carry.
	sequence uint64
	said     time.Time
	underWay bool
	// deaf says that our last message did not come back.
	deaf bool
	// stirred says that a request came or went since then, and waited that it told of waiting ones.
	stirred, waited bool
}

type peer struct {
	collector.Claims
	heard time.Time
}

// waits is false soon after the peer has stopped saying so.
func (p *peer) waits(now time.Time) bool { return p.Waiting > 0 && now.Sub(p.heard) < patience }

// stir follows a request's coming or going. While nobody waits and the talk goes on, that is next to free.
func (p *pool) stir(now time.Time) {
	t := &p.talk
	t.stirred = true
	switch {
	case !p.lendable:
		p.dispatch(now)
	case p.prolong(now) || p.waiting.Len() > 0 || t.waited || p.othersWait(now):
		p.negotiate(now)
	}
}

// prolong keeps the talk going, and reports whether it had stopped.
func (p *pool) prolong(now time.Time) bool {
	t := &p.talk
	stopped := !now.Before(t.until)
	if t.until = now.Add(quietAfter); stopped {
		t.since, t.said = now, time.Time{}
		t.underWay = false
	}
	return stopped
}

func (p *pool) othersWait(now time.Time) bool {
	for _, other := range p.talk.peers {
		if other.waits(now) {
			return true
		}
	}
	return false
}

func (p *pool) hear(claims collector.Claims, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &p.talk
	switch {
	case p.closed:
		return
	case claims.Source != p.link.Load().IP:
		if t.peers == nil {
			t.peers = map[string]*peer{}
		}
		t.peers[claims.Source] = &peer{claims, now}
		if claims.Busy {
			p.prolong(now)
		}
	case claims.Sequence == t.sequence && t.underWay:
		t.underWay, t.deaf = false, false
		p.confirm(now)
	}
	p.negotiate(now)
}

// canLend is false without a limit, behind a Service, and where nobody else is to be heard of.
func (p *pool) canLend() bool {
	revision, link := p.revision.Load(), p.link.Load()
	alone := len(revision.Activators) == 0 || len(revision.Activators) == 1 && revision.Activators[0] == link.IP
	return link.Announce != nil && revision.Concurrency > 0 && !p.viaService() && (!alone || len(p.talk.peers) > 0)
}

// negotiate follows any change that bears on the slots: it sets them, serves the queue and tells the others.
func (p *pool) negotiate(now time.Time) {
	t := &p.talk
	maps.DeleteFunc(t.peers, func(_ string, other *peer) bool { return now.Sub(other.heard) > claimsLast })
	if p.lendable = p.canLend(); p.lendable && p.requests > 0 {
		p.prolong(now)
	}
	if t.underWay && now.Sub(t.said) > patience {
		t.underWay, t.deaf = false, true
	}
	switch talking := p.lendable && now.Before(t.until); {
	case talking && p.agreed(now):
		p.claimSlots(now)
	case !talking && p.lendable && p.isMember():
		p.takeShares(func(pod *pod) int { return pod.own })
	default:
		p.takeShares(func(pod *pod) int { return pod.fixed })
	}
	p.dispatch(now)
	if p.lendable && now.Before(t.until) {
		p.speak(now)
	}
}

func (p *pool) isMember() bool {
	return slices.Contains(p.revision.Load().Activators, p.link.Load().IP)
}

// agreed reports whether all the revision's activators are in the talk, or may yet join it. Knative's never do.
func (p *pool) agreed(now time.Time) bool {
	return !p.talk.deaf && p.isMember() && (p.allHeard() || now.Sub(p.talk.since) < patience)
}

func (p *pool) allHeard() bool {
	self := p.link.Load().IP
	return !slices.ContainsFunc(p.revision.Load().Activators, func(ip string) bool { return ip != self && p.talk.peers[ip] == nil })
}

// speak announces our claims if they are news or due, and sets the time to think again.
func (p *pool) speak(now time.Time) {
	t := &p.talk
	waits := p.waiting.Len() > 0
	beat := heartbeat
	if waits && len(p.usable) > 0 {
		beat = urgentBeat
	}
	news := !t.deaf && (waits != t.waited || slices.ContainsFunc(p.usable, func(pod *pod) bool { return pod.claim != pod.told }))
	if !t.underWay && (news || now.Sub(t.said) >= beat) {
		t.sequence++
		t.underWay = p.link.Load().Announce(p.claims(now))
		t.said, t.stirred, t.waited = now, false, waits
		if !t.underWay && !t.deaf {
			t.deaf = true
			p.negotiate(now)
			return
		}
	}
	next := t.said.Add(beat).Sub(now)
	if t.underWay || now.Sub(t.since) < patience || p.othersWait(now) {
		next = urgentBeat
	}
	if t.timer == nil {
		t.timer = time.AfterFunc(next, p.think)
	} else {
		t.timer.Reset(next)
	}
}

func (p *pool) think() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.negotiate(time.Now())
	}
}

func (p *pool) claims(now time.Time) collector.Claims {
	claims := collector.Claims{
		Key: p.revision.Load().Key, Source: p.link.Load().IP, Sequence: p.talk.sequence,
		Busy: p.requests > 0 || p.talk.stirred, Waiting: uint32(p.waiting.Len()), Slots: make(map[string]uint32, len(p.usable)),
	}
	if p.waiting.Len() > 0 {
		claims.Waited = max(0, now.Sub(waiter(p.waiting.Front()).began))
	}
	for address, pod := range p.pods {
		if pod.running > 0 {
			claims.Slots[address] = uint32(pod.running)
		}
	}
	for _, pod := range p.usable {
		claims.Slots[pod.address], pod.told, pod.asked = uint32(max(pod.claim, pod.running)), pod.claim, pod.claim
	}
	return claims
}
