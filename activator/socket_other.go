//go:build !linux

package activator

import (
	"net"

	"golang.org/x/sys/unix"
)

const pollHangUp = unix.POLLHUP

// unacknowledged is not known here, so a request counts as having arrived.
func unacknowledged(net.Conn, int) bool { return false }
