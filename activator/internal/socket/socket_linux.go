package socket

import (
	"net"

	"golang.org/x/sys/unix"
)

const pollHangUp = unix.POLLRDHUP

// Unacknowledged reports whether the other end has acknowledged none of the last bytes that were written. last is their number.
func Unacknowledged(conn net.Conn, last int) bool {
	return askKernel(conn, func(socket int) bool {
		bytes, err := unix.IoctlGetInt(socket, unix.SIOCOUTQ)
		return err == nil && bytes >= last
	})
}
