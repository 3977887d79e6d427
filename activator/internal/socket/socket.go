// Package socket asks the kernel about the state of a connection, without reading from it or blocking.
// It looks through wrappers that have a NetConn method, such as TLS.
package socket

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// HungUp reports whether the other end has closed the connection, even if its data is still unread.
func HungUp(conn net.Conn) bool { return polls(conn, pollHangUp) }

// Readable reports whether a read would return at once.
func Readable(conn net.Conn) bool { return polls(conn, unix.POLLIN) }

func polls(conn net.Conn, events int16) bool {
	return askKernel(conn, func(socket int) bool {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: events}}, 0)
		return err == nil && ready > 0
	})
}

// askKernel calls question with the connection's file descriptor. It returns false if there is no open socket.
func askKernel(conn net.Conn, question func(socket int) bool) (answer bool) {
	switch c := conn.(type) {
	case interface{ NetConn() net.Conn }:
		return askKernel(c.NetConn(), question)
	case syscall.Conn:
		if raw, err := c.SyscallConn(); err == nil {
			_ = raw.Control(func(socket uintptr) { answer = question(int(socket)) })
		}
	}
	return answer
}
