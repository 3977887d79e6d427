// Draws one chart. A series is a list of [seconds, value], each value holding until the next.

const margin = { left: 40, right: 6, top: 8, bottom: 20 };

// lastAtOrBefore is the index of the last item whose time is at most `seconds`, or -1.
function lastAtOrBefore(items, seconds, timeOf) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= seconds) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// cut keeps the part of a series that is in view, and closes it with a point at its end.
function cut(series, from, to) {
  const index = (seconds) => lastAtOrBefore(series, seconds, ([at]) => at);
  const points = from > to ? [] : series.slice(Math.max(0, index(from)), index(to) + 1);
  return points.length === 0 ? [] : [...points.map(([at, value]) => [Math.max(at, from), value]), [to, points.at(-1)[1]]];
}

function shape(parent, name, attributes, text = "") {
  const node = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// timeScale maps the seconds in view to a chart's pixels and back.
function timeScale({ from, to }, width) {
  const perSecond = Math.max(1, width - margin.left - margin.right) / (to - from);
  return { from, to, width, perSecond, x: (seconds) => margin.left + (seconds - from) * perSecond, seconds: (x) => from + (x - margin.left) / perSecond };
}

// plot draws each run's line and area, the first run on top. It returns the scale of the values.
function plot(svg, time, runs, { line, area, leastStep }) {
  const layers = runs.toReversed().map((run) => {
    const inView = (series) => cut(series, time.from, Math.min(time.to, run.end));
    return { run, line: inView(line(run)), area: inView(area(run)) };
  });
  const peak = layers.flatMap((layer) => [...layer.line, ...layer.area]).reduce((most, [, value]) => Math.max(most, value), 0) || 1;
  const floor = svg.clientHeight - margin.bottom;
  const step = roundStep(Math.max(leastStep, peak / Math.max(2, floor / 26)));
  // The axis runs on to the next mark if that is near.
  const top = Math.max(peak, step, multiples(step, 0, 1.2 * peak).at(-1));
  const y = (value) => floor - (value / top) * (floor - margin.top);

  svg.replaceChildren();
  drawAxes(svg, time, multiples(step, 0, top), y);
  const steps = (points) => points.map(([at, value]) => `H${time.x(at).toFixed(1)}V${y(value).toFixed(1)}`).join("");
  for (const { run, area } of layers.filter(({ area }) => area.length > 0)) {
    shape(svg, "path", { class: `area ${run.class}`, d: `M${time.x(area[0][0])},${floor}${steps(area)}V${floor}Z` });
  }
  for (const { run, line } of layers.filter(({ line }) => line.length > 0)) {
    shape(svg, "path", { class: `line ${run.class}`, d: `M${time.x(line[0][0])},${y(line[0][1])}${steps(line)}` });
  }
  return y;
}

function drawAxes(svg, time, values, y) {
  for (const value of values) {
    shape(svg, "line", { class: "grid", x1: margin.left, x2: time.x(time.to), y1: y(value), y2: y(value) });
    shape(svg, "text", { class: "value", x: margin.left - 6, y: y(value) + 4, "text-anchor": "end" }, compactFormat.format(value));
  }
  const labelWidth = time.to > hour && time.to - time.from < 20 * minute ? 95 : 60;
  for (const seconds of multiples(timeStep(labelWidth / time.perSecond), time.from, time.to)) {
    const x = time.x(seconds), text = timeText(seconds);
    shape(svg, "line", { class: "grid", x1: x, x2: x, y1: y(0), y2: y(0) + 4 });
    if (x + 3.5 * text.length < time.width) shape(svg, "text", { class: "time", x, y: y(0) + 16, "text-anchor": "middle" }, text);
  }
}
