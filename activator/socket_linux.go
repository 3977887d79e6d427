package activator

import (
	"net"

	"golang.org/x/sys/unix"
)

const pollHangUp = unix.POLLRDHUP

// unacknowledged reports whether the other end's kernel has yet to take any of the last bytes that were written.
func unacknowledged(conn net.Conn, last int) bool {
	return askKernel(conn, func(socket int) bool {
		bytes, err := unix.IoctlGetInt(socket, unix.SIOCOUTQ)
		return err == nil && bytes >= last
	})
}
