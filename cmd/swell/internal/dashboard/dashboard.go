// Package dashboard serves the live page.
package dashboard

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/cmd/swell/internal/live"
)

//go:embed page
var assets embed.FS

// Listen refuses any address but loopback, as the page has its user's rights and no login.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	if !loopback(address) {
		return nil, fmt.Errorf("%.64q is not on loopback: want a port, or an address such as 127.0.0.1:8090", address)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

func loopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// Serve follows the source and serves the page until ctx ends. scope says what the source covers.
func Serve(ctx context.Context, listener net.Listener, source live.Source, scope string) error {
	var (
		board     live.Board
		following sync.WaitGroup
	)
	defer following.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	following.Go(func() { board.Follow(ctx, source, func() {}) })

	server := &http.Server{Handler: handler(&board, source, scope), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// overview and detail are what the page asks for each second. They are not for other programs.
type (
	overview struct {
		live.View
		Scope string `json:"scope"`
	}
	detail struct {
		History  []live.Sample     `json:"history"`
		Revision *explain.Revision `json:"revision"`
		Problem  string            `json:"problem"`
	}
)

func handler(board *live.Board, source live.Source, scope string) http.Handler {
	page, _ := fs.Sub(assets, "page") // It is embedded.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /internal/overview", func(w http.ResponseWriter, _ *http.Request) { answer(w, overview{board.View(), scope}) })
	mux.HandleFunc("GET /internal/detail", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		found := detail{History: board.History(live.Key{Namespace: query.Get("namespace"), Name: query.Get("service")})}
		after, _ := strconv.ParseInt(query.Get("after"), 10, 64) // Without it, all is sent.
		for len(found.History) > 0 && found.History[0].UnixMilli <= after {
			found.History = found.History[1:]
		}
		if revision, err := source.Explain(r.Context(), live.Key{Namespace: query.Get("namespace"), Name: query.Get("revision")}); err != nil {
			found.Problem = err.Error()
		} else {
			found.Revision = &revision
		}
		answer(w, found)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Another site could point its own name at loopback, and then read the answers.
		if !loopback(r.Host) {
			http.Error(w, "open this page as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func answer[T overview | detail](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // It fails only if the page has gone.
}
