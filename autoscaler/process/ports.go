//go:build unix

package process

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"
)

// ports hands out free ports. The kernel could offer one twice before its process has bound it.
type ports struct {
	taken sync.Map
}

func (p *ports) take() (int, error) {
	for {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return 0, fmt.Errorf("find a free port: %w", err)
		}
		port := int(netip.MustParseAddrPort(listener.Addr().String()).Port())
		_ = listener.Close()
		if _, taken := p.taken.LoadOrStore(port, true); !taken {
			return port, nil
		}
	}
}

func (p *ports) release(port int) { p.taken.Delete(port) }

// listening returns the loopback address at which port takes connections, or nothing.
func listening(ctx context.Context, port int) string {
	for _, host := range []string{"127.0.0.1", "::1"} {
		address := net.JoinHostPort(host, strconv.Itoa(port))
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			_ = conn.Close()
			return address
		}
	}
	return ""
}
