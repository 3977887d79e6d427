package demo

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/swell/swell/autoscaler/process"
	"github.com/swell/swell/cmd/swell/internal/screen"
)

type view interface {
	show(elapsed time.Duration, state process.State)
}

func newView(out *os.File) view {
	if !screen.Live(out) {
		return &lines{out: out, second: -1}
	}
	return &panel{out: out, width: func() int {
		width, _ := screen.Size(out)
		return width
	}}
}

// lines prints a plain line each second, and one whenever the count changes.
type lines struct {
	out    io.Writer
	second time.Duration
	asked  int32
}

func (l *lines) show(elapsed time.Duration, state process.State) {
	if elapsed/time.Second == l.second && state.Asked == l.asked {
		return
	}
	l.second, l.asked = elapsed/time.Second, state.Asked
	_, _ = fmt.Fprintf(l.out, "%5.1fs  load %3.0f  waiting %3.0f  pods %2d/%-2d  %s\n",
		elapsed.Seconds(), state.Load.Running+state.Load.Waiting, state.Load.Waiting, state.Ready, state.Asked, state.Reason)
}

// panel redraws a few lines in place, with one column of history for each second.
type panel struct {
	out                 io.Writer
	width               func() int
	load, waiting, pods []float64
	drawn               int
}

func (p *panel) show(elapsed time.Duration, state process.State) {
	second := int(elapsed / time.Second)
	note := func(history *[]float64, value float64) {
		for len(*history) <= second {
			*history = append(*history, 0)
		}
		(*history)[second] = max((*history)[second], value)
	}
	load := state.Load.Running + state.Load.Waiting
	note(&p.load, load)
	note(&p.waiting, state.Load.Waiting)
	note(&p.pods, float64(state.Asked))

	width := p.width() - 1
	const label = len("waiting  12/12  ")
	top := slices.Max(p.load)
	demand, limit, _ := strings.Cut(state.Reason, "; ")
	rows := []string{
		fmt.Sprintf("time     %4.0fs", elapsed.Seconds()),
		fmt.Sprintf("load     %5.0f  %s", load, screen.Sparkline(p.load, top, width-label)),
		fmt.Sprintf("waiting  %5.0f  %s", state.Load.Waiting, screen.Sparkline(p.waiting, top, width-label)),
		fmt.Sprintf("pods     %5s  %s", fmt.Sprintf("%d/%d", state.Ready, state.Asked), screen.Sparkline(p.pods, slices.Max(p.pods), width-label)),
		"why      " + demand,
		"         " + limit,
	}

	var frame strings.Builder
	frame.WriteString(strings.Repeat("\x1b[A", p.drawn)) // Up a line.
	for _, row := range rows {
		// A row that wrapped would spoil the count of lines to go up.
		fmt.Fprintf(&frame, "\r%.*s\x1b[K\n", width, row)
	}
	p.drawn = len(rows)
	_, _ = io.WriteString(p.out, frame.String())
}
