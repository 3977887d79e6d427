package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// progress is a bar on a terminal, and a plain line for each quarter anywhere else.
type progress struct {
	out   io.Writer
	total int
	// width is 0 where nothing can be redrawn.
	width    int
	began    time.Time
	quarters int
}

func newProgress(out io.Writer, total int) *progress {
	p := &progress{out: out, total: total, began: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		if p.width, _, _ = term.GetSize(int(file.Fd())); p.width <= 0 {
			p.width = 80
		}
	}
	return p
}

func (p *progress) show(done int) {
	count := fmt.Sprintf("%d of %d runs", done, p.total)
	if p.width == 0 {
		if quarters := 4 * done / p.total; quarters > p.quarters {
			p.quarters = quarters
			p.write("swell: " + count + "\n")
		}
		return
	}
	const cells = 30
	filled := cells * done / p.total
	line := fmt.Sprintf("[%s%s] %s", strings.Repeat("#", filled), strings.Repeat("-", cells-filled), count)
	if done > 0 {
		line += fmt.Sprintf(", %v left", time.Duration(float64(time.Since(p.began))*float64(p.total-done)/float64(done)).Round(time.Second))
	}
	p.write("\r" + line[:min(len(line), p.width-1)] + "\x1b[K")
}

func (p *progress) clear() {
	if p.width > 0 {
		p.write("\r\x1b[K")
	}
}

func (p *progress) write(text string) {
	_, _ = io.WriteString(p.out, text) // The work goes on without its bar.
}
