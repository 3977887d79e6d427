package activator

import (
	"sync"
	"time"
)

// idleConns keeps connections for the next request. One goes when it has been unused for half of idleTimeout to all of it.
type idleConns struct {
	most, mostEach int

	mu        sync.Mutex
	byAddress map[string]*idleStack
	count     int
}

type idleStack struct {
	conns []*podConn
	// untouched is how many at the bottom have not been taken since the last sweep.
	untouched int
}

// take passes over connections that the pod has closed, or has said something on unasked.
func (p *idleConns) take(address string) *podConn {
	for {
		conn := p.pop(address)
		if conn == nil || !readable(conn.Conn) {
			return conn
		}
		conn.close()
	}
}

func (p *idleConns) pop(address string) *podConn {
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

func (p *idleConns) put(conn *podConn) {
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
	if len(stack.conns) >= p.mostEach {
		go conn.close()
		return
	}
	// Pods that are long gone must not keep a busy one from having any.
	for _, other := range p.byAddress {
		if p.count < p.most {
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
