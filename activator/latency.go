package activator

import (
	"net/http"
	"strings"
	"time"
)

// A request's latency runs to the end of its response. But a stream may last for any time, whatever the
// number of pods, so its latency ends when it starts. See also Hijack, for an upgraded connection.

// timeHeader ends the latency of server-sent events, whose first event may be long in coming.
func (e *exchange) timeHeader(status int) {
	if status >= http.StatusOK && strings.HasPrefix(e.Header().Get("Content-Type"), "text/event-stream") {
		e.metered.SetAnswered(time.Now())
	}
}

// timeBody ends the latency at the first byte of a body of unknown length. Nothing tells such a body from a stream.
func (e *exchange) timeBody() {
	if e.written == 0 && len(e.Header()["Content-Length"]) == 0 {
		e.metered.SetAnswered(time.Now())
	}
}
