package report

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/swell/swell/autoscaler/simulator"
	"github.com/swell/swell/test/browser"
)

const desktop, phone = 1280, 360

func TestInChromium(t *testing.T) {
	chromium := browser.Start(t)
	for _, c := range []struct {
		name string
		test func(context.Context, *testing.T)
	}{
		{"the table has both runs and names each winner", testTable},
		{"the charts are to scale on one time axis", testCharts},
		{"pointing shows the reason", testPointing},
		{"the keyboard reaches every change", testKeyboard},
		{"dragging zooms", testZoom},
		{"a run can be hidden", testHiding},
		{"a tap on a phone shows the reason", testPhone},
		{"the colours follow the system", testDark},
		{"markup in any text stays text", testMarkup},
		{"the policy refuses what the page did not bring", testPolicy},
		{"the smallest runs are drawn", testSmallest},
		{"a thinned run keeps its reasons", testThinned},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(chromium, t) })
	}
}

// tab is a report that is open in the browser.
type tab struct{ browser.Tab }

// open shows the page from a file.
func open(chromium context.Context, t *testing.T, page Page, width int64, fragment string) tab {
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, written(t, page), 0o600); err != nil {
		t.Fatal(err)
	}
	return tab{browser.Open(chromium, t, "file://"+file, fragment, width, 1400)}
}

// place is where a share of the time in view lies on the pods' chart.
func (b tab) place(share float64) (x, y float64) {
	axis := b.Box("#pods .grid")
	return axis.X + share*axis.Width, axis.Y - 20
}

func (b tab) hover(share float64) {
	x, y := b.place(share)
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

func testTable(chromium context.Context, t *testing.T) {
	b := open(chromium, t, compared(), desktop, "")
	b.Want("thead th", "Swell", "Knative", "Swell ÷ Knative")
	b.Want("tbody td",
		"12,346", "49,382", "0.25 Swell wins",
		"25.0%", "12.5%", "2.00 Knative wins",
		"500 ms", "500 ms", "1.00 a tie",
		"8", "16", "0.50 Swell wins",
		"7", "15", "0.47 Swell wins")
	b.Want("td.wins", "12,346", "12.5%", "8", "7")
}

func testCharts(chromium context.Context, t *testing.T) {
	b := open(chromium, t, compared(), desktop, "")
	for chart, share := range map[string]float64{"#load": 10.0 / 20, "#pods": 5.0 / 12, "#waiting": 3.0 / 6} {
		swell, knative, axis := b.Box(chart+" .area.run0"), b.Box(chart+" .area.run1"), b.Box("#pods .grid")
		if !near(swell.Height/knative.Height, share) || !near(swell.Width/axis.Width, 100.0/120) || !near(knative.Width/axis.Width, 1) {
			t.Errorf("%s: Swell fills %+v and Knative %+v, over %+v", chart, swell, knative, axis)
		}
	}
	if got := b.Box("#pods .line.run0").Height / b.Box("#pods .line.run1").Height; !near(got, (8.0-1)/(16-1)) {
		t.Errorf("Swell's count spans %v of Knative's", got)
	}
	b.Want("#load .value", "0", "5", "10", "15", "20")
}

func near(got, want float64) bool { return math.Abs(got-want) < 0.01 }

func testPointing(chromium context.Context, t *testing.T) {
	b := open(chromium, t, compared(), desktop, "")
	b.Want("#tip")
	b.hover(30.0 / 120)
	b.Want("#tip .reason", "second thoughts", "initial scale")
	b.Want("#tip .levels", "average: 10 running, 3 waiting; 5 paid for, 4 ready", "average: 20 running, 6 waiting; 12 paid for, 11 ready")
	// Just short of a change is near enough.
	b.hover(79.7 / 120)
	b.Want("#tip .reason", "load has gone", "panic")
	b.Want("#tip .change", "Swell 7 → 2 pods at 1m20s", "Knative 1 → 16 pods at 40s")
	if dot, line := b.Box(".dot.run1"), b.Box("#pods .line.run1"); math.Hypot(dot.X+dot.Width/2-line.X-line.Width/3, dot.Y+dot.Height/2-line.Y) > 1 {
		t.Errorf("the dot at %+v misses the rise in %+v", dot, line)
	}
	b.hover(110.0 / 120)
	b.Want("#tip .run0", "Swell ended at 1m40s")
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 1, 1))
	b.Want("#tip")
}

func testKeyboard(chromium context.Context, t *testing.T) {
	b := open(chromium, t, compared(), desktop, "")
	// The two check boxes come first.
	b.Do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab))
	for _, step := range []struct{ keys, swell, knative string }{
		{kb.ArrowRight, "first pod", "initial scale"},
		{kb.ArrowRight + kb.ArrowRight, "requests wait", "initial scale"},
		{kb.ArrowRight, "second thoughts", "initial scale"},
		{"+++" + kb.End, "load has gone", "panic"},
		{kb.ArrowLeft, "second thoughts", "panic"},
		{kb.Home + kb.ArrowLeft, "first pod", "initial scale"},
	} {
		b.Do(chromedp.KeyEvent(step.keys))
		b.Want("#tip .reason", step.swell, step.knative)
	}
	b.Want("button:enabled", "Show all")
	b.Do(chromedp.KeyEvent(kb.Escape))
	b.Want("#tip, button:enabled")
}

func testZoom(chromium context.Context, t *testing.T) {
	b := open(chromium, t, compared(), desktop, "")
	all := b.Texts("#waiting .time")
	left, y := b.place(34.5 / 120)
	right, _ := b.place(45.5 / 120)
	b.Do(chromedp.DragAndDropXY(right, y, left, y))
	b.Want("#waiting .time", "35s", "36s", "37s", "38s", "39s", "40s", "41s", "42s", "43s", "44s", "45s")
	b.hover(0.4)
	b.Want("#tip .run1 .reason", "initial scale")
	b.hover(0.6)
	b.Want("#tip .run1 .reason", "panic")
	b.Do(chromedp.Click(chromedp.CSS("button")))
	b.Want("#waiting .time", all...)
}

func testHiding(chromium context.Context, t *testing.T) {
	b := open(chromium, t, compared(), desktop, "")
	b.Do(chromedp.Click(chromedp.CSS("label.run1")))
	b.hover(0.5)
	b.Want("#charts .run1")
	b.Want("#tip .reason", "second thoughts")
	b.Want("#load .value", "0", "5", "10")
}

func testPhone(chromium context.Context, t *testing.T) {
	b := open(chromium, t, compared(), desktop, "")
	b.Do(chromedp.EmulateViewport(phone, 1400, chromedp.EmulateMobile, chromedp.EmulateTouch))
	// The charts follow the window a frame later.
	b.Do(chromedp.Poll[chromedp.Void](`document.querySelector("#pods .grid").getBoundingClientRect().right < ` + strconv.Itoa(phone)))
	b.Do(chromedp.TapXY(b.place(0.5)))
	b.Want("#tip .reason", "second thoughts", "panic")
	if width, tip := browser.Evaluate[int](b.Tab, "document.documentElement.scrollWidth"), b.Box("#tip"); width > phone || tip.X < 0 {
		t.Errorf("the page is %d wide, with the tip at %+v", width, tip)
	}
}

func testDark(chromium context.Context, t *testing.T) {
	open(chromium, t, compared(), desktop, "").WantBothSchemes()
}

func testMarkup(chromium context.Context, t *testing.T) {
	const text = `</script></title><!--<script>console.log(1)</script><img src=x.png onerror="console.log(2)">'&amp; {{.Title}} ${x} \` + "\u2028"
	page := compared()
	page.Title, page.Facts, page.Notes = text, []Fact{{text, text}}, []string{text}
	page.Runs[0].Name, page.Runs[0].Result.Timeline[0].Reason = text, text
	b := open(chromium, t, page, desktop, "#0")
	b.Want("h1, dt, dd, li, .run0 .name, .run0 .reason", slices.Repeat([]string{text}, 7)...)
	if got := browser.Evaluate[[]int](b.Tab, "[document.images.length, document.scripts.length]"); !slices.Equal(got, []int{0, 2}) {
		t.Errorf("the page has %d images and %d scripts", got[0], got[1])
	}
}

func testPolicy(chromium context.Context, t *testing.T) {
	// This tab is not watched, since a refusal goes to the console.
	ctx, closeTab := chromedp.NewContext(chromium)
	defer closeTab()
	b := tab{browser.Tab{T: t, Context: ctx, URL: open(chromium, t, compared(), desktop, "").URL}}
	b.Do(chromedp.Navigate(b.URL))
	for directive, attempt := range map[string]string{
		"connect-src":     `fetch(location.href).catch(() => {})`,
		"img-src":         `new Image().src = location.href`,
		"script-src-elem": `document.body.appendChild(document.createElement("script")).append("1")`,
	} {
		got := browser.Evaluate[string](b.Tab, `new Promise((resolve) => {
			document.onsecuritypolicyviolation = (event) => resolve(event.effectiveDirective);
			setTimeout(resolve, 30000, "nothing");`+attempt+`})`)
		if got != directive {
			t.Errorf("%s was refused by %s", attempt, got)
		}
	}
}

func testSmallest(chromium context.Context, t *testing.T) {
	open(chromium, t, Page{Runs: make([]Run, 2)}, phone, "#0").Want("#pods .value", "0", "1")
	for _, stretches := range []int{0, 1, 2} {
		result := simulator.Result{Timeline: []simulator.Change{{Replicas: 1, Reason: "first pod"}}, Samples: level(stretches, 1.0/16, simulator.Sample{Pods: 1})}
		b := open(chromium, t, Page{Runs: []Run{{"Swell", result}}}, desktop, "")
		b.Want("thead th", "Swell")
		b.hover(0.5)
		b.Want("#tip .change, #tip .reason", "Swell 1 pod at 0s", "first pod")
	}
}

func testThinned(chromium context.Context, t *testing.T) {
	b := open(chromium, t, Page{Runs: []Run{{"Swell", simulator.Result{Timeline: crowded(100_000)}}}}, desktop, "#3750")
	b.Want("#tip .change, #tip .reason", "Swell 2 → 3 pods at 1h1m40.1s", "quiet")
	if notices := b.Texts(".left-out"); len(notices) != 1 {
		t.Errorf("the notices are %q", notices)
	}
}
