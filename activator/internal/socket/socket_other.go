//go:build !linux

package socket

import (
	"net"

	"golang.org/x/sys/unix"
)

const pollHangUp = unix.POLLHUP

// Unacknowledged is always false: only Linux tells what was acknowledged, so elsewhere all bytes count as having arrived.
func Unacknowledged(net.Conn, int) bool { return false }
