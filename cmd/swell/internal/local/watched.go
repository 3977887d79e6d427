package local

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/autoscaler/process"
	"github.com/swell/swell/cmd/swell/internal/live"
)

// watched is the service as the dashboard sees it.
type watched struct {
	state atomic.Pointer[process.State]
}

func (w *watched) Summaries(context.Context) (map[live.Key][]explain.Revision, error) {
	if state := w.state.Load(); state != nil {
		return map[live.Key][]explain.Revision{live.Key(key): {state.Explain()}}, nil
	}
	return nil, nil
}

func (w *watched) Explain(_ context.Context, revision live.Key) (explain.Revision, error) {
	if state := w.state.Load(); state != nil && revision == live.Key(key) {
		return state.Explain(), nil
	}
	return explain.Revision{}, errors.New("found no such revision")
}
