package boot

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// ServeExplanations has a port of its own: every user may reach it through the API server, and must not reach the stats socket.
func ServeExplanations(ctx context.Context, handler http.Handler) error {
	const limit = 10 * time.Second
	server := &http.Server{Addr: ":8081", Handler: handler, ReadTimeout: limit, WriteTimeout: limit}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
