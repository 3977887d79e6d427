package activator

import (
	"context"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// connOf returns the client's connection, or nil.
func connOf(ctx context.Context) net.Conn {
	conn, _ := ctx.Value(connKey{}).(net.Conn)
	return conn
}

// hungUp reports whether the other end has closed, however much it has left unread here.
func hungUp(conn net.Conn) bool { return polls(conn, pollHangUp) }

// readable reports whether a read would return at once.
func readable(conn net.Conn) bool { return polls(conn, unix.POLLIN) }

func polls(conn net.Conn, events int16) bool {
	return askKernel(conn, func(socket int) bool {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: events}}, 0)
		return err == nil && ready > 0
	})
}

// askKernel is false for a connection with no open socket under it.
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
