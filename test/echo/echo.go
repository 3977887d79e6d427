// Package echo is both ends of the WebSockets that tests and benchmarks open.
package echo

import (
	"bytes"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

// ServeWebSocket sends each message back. It answers a plain request with a 400.
func ServeWebSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	for {
		kind, message, err := conn.ReadMessage()
		if err != nil || conn.WriteMessage(kind, message) != nil {
			return
		}
	}
}

// Returns sends a message, and reports whether it came back within a minute.
func Returns(conn *websocket.Conn, message []byte) bool {
	deadline := time.Now().Add(time.Minute)
	if conn.SetWriteDeadline(deadline) != nil || conn.SetReadDeadline(deadline) != nil || conn.WriteMessage(websocket.BinaryMessage, message) != nil {
		return false
	}
	_, got, err := conn.ReadMessage()
	return err == nil && bytes.Equal(got, message)
}
