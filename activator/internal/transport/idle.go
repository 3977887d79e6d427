package transport

import (
	"sync"
	"time"

	"github.com/swell/swell/activator/internal/socket"
)

// idleConns keeps connections for later requests. It closes one that has been unused for between half of idleTimeout and all of it.
type idleConns struct {
	limit, limitPerPod int

	mu        sync.Mutex
	byAddress map[string]*idleStack
	count     int
}

type idleStack struct {
	conns []*Conn
	// untouched counts the connections at the bottom of the stack that have not been taken since the last sweep.
	untouched int
}

// take returns an idle connection, or nil. It discards those that the pod has closed or has sent unexpected data on.
func (p *idleConns) take(address string) *Conn {
	for {
		conn := p.pop(address)
		if conn == nil || !socket.Readable(conn.Conn) {
			return conn
		}
		conn.close()
	}
}

func (p *idleConns) pop(address string) *Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	stack := p.byAddress[address]
	if stack == nil || len(stack.conns) == 0 {
		return nil
	}
	last := len(stack.conns) - 1
	conn := stack.conns[last]
	stack.conns[last], stack.conns, stack.untouched = nil, stack.conns[:last], min(stack.untouched, last)
	p.count--
	return conn
}

func (p *idleConns) put(conn *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byAddress == nil {
		p.byAddress = map[string]*idleStack{}
		time.AfterFunc(idleTimeout/2, p.sweep)
	}
	stack := p.byAddress[conn.address]
	if stack == nil {
		stack = &idleStack{}
		p.byAddress[conn.address] = stack
	}
	if len(stack.conns) >= p.limitPerPod {
		go conn.close()
		return
	}
	// Make room, so that connections to deleted pods cannot fill the limit and leave none for a busy pod.
	for _, other := range p.byAddress {
		if p.count < p.limit {
			break
		}
		p.drop(other, min(1, len(other.conns)))
	}
	stack.conns = append(stack.conns, conn)
	p.count++
}

func (p *idleConns) drop(stack *idleStack, oldest int) {
	for i, conn := range stack.conns[:oldest] {
		go conn.close()
		stack.conns[i] = nil
	}
	stack.conns, stack.untouched = stack.conns[oldest:], max(0, stack.untouched-oldest)
	p.count -= oldest
}

func (p *idleConns) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, stack := range p.byAddress {
		p.drop(stack, stack.untouched)
		if stack.untouched = len(stack.conns); stack.untouched == 0 {
			delete(p.byAddress, address)
		}
	}
	if len(p.byAddress) == 0 {
		p.byAddress = nil
	} else {
		time.AfterFunc(idleTimeout/2, p.sweep)
	}
}
