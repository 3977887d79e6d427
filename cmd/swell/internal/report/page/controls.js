// Holds what is in view, and changes it for the pointer and the keyboard.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const changeTime = (change) => change.at;

const charts = byId("charts"), tip = byId("tip"), cursor = byId("cursor"), selection = byId("selection");
const boxes = [...document.querySelectorAll(".bar input")];

// In pixels: how near the pointer must be to mean a change, and how far it must move to mean a zoom.
const reach = 5, shortestDrag = 8;
// In seconds.
const shortestView = 0.05;

const runs = JSON.parse(byId("data").textContent).map((run, i) => ({
  ...run,
  class: `run${i}`,
  stretch: run.stretch || shortestView,
  end: Math.max(run.stretch * run.pods.length, run.changes.at(-1)?.at ?? 0, shortestView),
}));
const end = Math.max(...runs.map((run) => run.end));

const averages = (column) => (run) => run[column].map((value, i) => [i * run.stretch, value]);
const asked = (run) => run.changes.map((change) => [change.at, change.to]);
const drawings = {
  load: { line: averages("running"), area: averages("running"), leastStep: 0.01 },
  pods: { line: asked, area: averages("pods"), leastStep: 1 },
  waiting: { line: averages("waiting"), area: averages("waiting"), leastStep: 0.01 },
};

let view = { from: 0, to: end };
// shown are the ticked runs, and stops are their changes in the order of time.
let shown, stops;
let time, podsY;
// at is where the cursor is: its seconds, with the pointer's y or the index of the stop that a key chose.
let at = null;
let dragFrom = null;

function chooseRuns() {
  shown = runs.filter((_, i) => boxes[i].checked);
  stops = shown.flatMap((run) => run.changes.map((change) => ({ run, change }))).sort((a, b) => a.change.at - b.change.at);
  at = null;
  draw();
}

function draw() {
  time = timeScale(view, charts.clientWidth);
  for (const [id, drawing] of Object.entries(drawings)) {
    const y = plot(byId(id), time, shown, drawing);
    if (id === "pods") podsY = y;
  }
  byId("reset").disabled = view.to - view.from >= end;
  point(at);
}

function zoom(from, to) {
  const span = clamp(to - from, shortestView, end);
  const start = clamp((from + to - span) / 2, 0, end - span);
  view = { from: start, to: start + span };
  draw();
}

function zoomBy(factor) {
  const middle = at?.seconds ?? (view.from + view.to) / 2, half = factor * (view.to - view.from) / 2;
  zoom(middle - half, middle + half);
}

// changeAt is the change in force, or with a pointer the nearest one within its reach.
function changeAt(run, { seconds, stop }) {
  if (stops[stop]?.run === run) return stops[stop].change;
  const i = lastAtOrBefore(run.changes, seconds, changeTime);
  const before = run.changes[i], after = run.changes[i + 1];
  if (stop !== undefined || !after) return before;
  return after.at - seconds < Math.min(reach / time.perSecond, seconds - before.at) ? after : before;
}

function point(where) {
  const inView = (seconds) => seconds >= view.from && seconds <= view.to;
  at = where && inView(where.seconds) ? where : null;
  tip.hidden = cursor.hidden = !at;
  for (const dot of charts.querySelectorAll(".dot")) dot.remove();
  if (!at) return;
  const picks = shown.map((run) => ({ run, change: changeAt(run, at) }));
  const podsBox = byId("pods").getBoundingClientRect(), chartsBox = charts.getBoundingClientRect();
  for (const { run, change } of picks.filter(({ change }) => change && inView(change.at)).reverse()) {
    const dot = charts.appendChild(element("div", `dot ${run.class}`));
    Object.assign(dot.style, { left: `${time.x(change.at)}px`, top: `${podsBox.top - chartsBox.top + podsY(change.to)}px` });
  }
  cursor.style.left = `${time.x(at.seconds)}px`;
  tip.replaceChildren(...describe(at.seconds, picks));
  placeTip(tip, time.x(at.seconds), at.y, podsBox, chartsBox);
}

const stopAt = (seconds) => lastAtOrBefore(stops, seconds, ({ change }) => change.at);

// goTo puts the cursor on a stop, and moves the view if that is outside it.
function goTo(index) {
  if (stops.length === 0) return;
  const stop = clamp(index, 0, stops.length - 1), seconds = stops[stop].change.at;
  if (seconds < view.from || seconds > view.to) {
    const half = (view.to - view.from) / 2;
    zoom(seconds - half, seconds + half);
  }
  point({ seconds, stop });
}

function step(by) {
  if (at?.stop !== undefined) goTo(at.stop + by);
  else if (at) goTo(stopAt(at.seconds) + (by > 0 ? by : by + 1));
  else goTo(by > 0 ? stopAt(view.from - 1e-9) + 1 : stopAt(view.to));
}

const keys = new Map(Object.entries({
  ArrowRight: (event) => step(event.shiftKey ? 10 : 1),
  ArrowLeft: (event) => step(event.shiftKey ? -10 : -1),
  Home: () => goTo(0),
  End: () => goTo(stops.length - 1),
  "+": () => zoomBy(1 / 2),
  "=": () => zoomBy(1 / 2),
  "-": () => zoomBy(2),
  Escape: () => { at = null; zoom(0, end); },
}));

charts.addEventListener("keydown", (event) => {
  if (!keys.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys.get(event.key)(event);
});

const secondsOf = (event) => clamp(time.seconds(event.clientX - charts.getBoundingClientRect().left), view.from, view.to);
const dragged = (event) => dragFrom !== null && Math.abs(secondsOf(event) - dragFrom) * time.perSecond >= shortestDrag;
const dragRange = (event) => [dragFrom, secondsOf(event)].sort((a, b) => a - b);

function hover(event) {
  // The time has no more digits than a pixel can tell apart.
  const unit = 10 ** Math.floor(Math.log10(1 / time.perSecond));
  point({ seconds: clamp(Math.round(secondsOf(event) / unit) * unit, view.from, view.to), y: event.clientY });
}

function endDrag() {
  dragFrom = null;
  selection.hidden = true;
}

charts.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  charts.setPointerCapture(event.pointerId);
  dragFrom = secondsOf(event);
  hover(event);
});
charts.addEventListener("pointermove", (event) => {
  selection.hidden = !dragged(event);
  if (selection.hidden) return hover(event);
  const [left, right] = dragRange(event).map(time.x);
  Object.assign(selection.style, { left: `${left}px`, width: `${right - left}px` });
  point(null);
});
charts.addEventListener("pointerup", (event) => {
  if (dragged(event)) zoom(...dragRange(event));
  endDrag();
});
charts.addEventListener("pointercancel", () => { endDrag(); point(null); });
// A finger leaves as soon as it has tapped, so its tip stays until the charts lose the focus.
charts.addEventListener("pointerleave", (event) => { if (event.pointerType !== "touch") point(null); });
charts.addEventListener("blur", () => point(null));
charts.addEventListener("dblclick", () => zoom(0, end));
byId("reset").addEventListener("click", () => zoom(0, end));
for (const box of boxes) box.addEventListener("change", chooseRuns);
new ResizeObserver(draw).observe(charts);

const stretches = [...new Set(runs.filter((run) => run.pods.length > 1).map((run) => timeText(run.stretch)))];
if (stretches.length > 0) {
  byId("resolution").textContent = `Requests and the pods paid for are averages over ${stretches.join(" and ")}, so a shorter peak looks lower than it was.`;
}
chooseRuns();
// An address that ends in #SECONDS opens on the change in force at that time.
if (/^#\d+(\.\d+)?$/.test(location.hash)) goTo(stopAt(Number(location.hash.slice(1))));
