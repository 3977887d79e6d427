package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// chromium starts a browser, or skips the test where there is none.
func chromium(t *testing.T) context.Context {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path))
		// The test's own context ends before its clean-up, too early to close the browser in order.
		allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
		t.Cleanup(stop)
		browser, quit := chromedp.NewContext(allocator)
		t.Cleanup(quit)
		if err := chromedp.Do(browser); err != nil {
			t.Fatal(err)
		}
		return browser
	}
	t.Skip("no chromium on PATH")
	return nil
}

// tab is a report that is open in the browser.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// open shows the page from a file. The test fails if the page makes a request or writes to the console.
func open(browser context.Context, t *testing.T, page Page, width int64, fragment string) tab {
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, written(t, page), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	b := tab{t, ctx, "file://" + file}
	b.watch()
	b.do(chromedp.EmulateViewport(width, 1400), chromedp.Navigate(b.url+fragment))
	return b
}

// watch reads both queues at the test's end, each up to a last event of its own making.
func (b tab) watch() {
	messages, requests := chromedp.Console(b.ctx), chromedp.Events(b.ctx, network.RequestWillBeSent)
	b.t.Cleanup(func() {
		const last = "the test is over"
		b.do(chromedp.Evaluate[chromedp.Void]("console.log("+strconv.Quote(last)+")"), chromedp.Navigate(b.url+"?last"))
		for message, err := range messages {
			if message.Text == last {
				break
			}
			b.t.Errorf("in the console: %v (%v)", message, err)
		}
		for event, err := range requests {
			if err != nil {
				b.t.Fatal(err)
			}
			if event.Request.URL == b.url+"?last" {
				break
			}
			if event.Request.URL != b.url {
				b.t.Errorf("the page asked for %s", event.Request.URL)
			}
		}
	})
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// evaluate waits for a frame first, so that the page has seen all input.
func evaluate[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T]("new Promise(requestAnimationFrame).then(() => "+expression+")", chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// texts are those of the visible elements that match.
func (b tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll("+strconv.Quote(selector)+")].filter((e) => e.checkVisibility()).map((e) => e.textContent)")
}

func (b tab) want(selector string, want ...string) {
	b.t.Helper()
	if got := b.texts(selector); !slices.Equal(got, want) {
		b.t.Errorf("%s:\ngot  %q\nwant %q", selector, got, want)
	}
}

type box struct{ X, Y, Width, Height float64 }

func (b tab) box(selector string) box {
	b.t.Helper()
	return evaluate[box](b, "(({x, y, width, height}) => ({X: x, Y: y, Width: width, Height: height}))(document.querySelector("+strconv.Quote(selector)+").getBoundingClientRect())")
}
