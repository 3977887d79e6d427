// Charts of a service's samples over time.

import { clock, number, svg } from "./dom.js";

const left = 44, right = 8, above = 8, below = 18;
const shortest = 60_000;

// span is the time that the charts show.
function span(samples) {
  const to = samples.at(-1).at;
  return [Math.min(samples[0].at, to - shortest), to];
}

// sampleAt returns the sample nearest to a point on the screen.
export function sampleAt(element, samples, clientX) {
  const [from, to] = span(samples), box = element.getBoundingClientRect();
  const time = from + ((clientX - box.left - left) / (box.width - left - right)) * (to - from);
  return samples.reduce((best, sample) => (Math.abs(sample.at - time) < Math.abs(best.at - time) ? sample : best));
}

// ceiling is a round number whose half is a whole one.
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= value);
}

// runs splits the samples where a value is unknown, so that a gap is not drawn as zero.
function runs(samples, known) {
  const all = [[]];
  for (const sample of samples) known(sample) ? all.at(-1).push(sample) : all.push([]);
  return all.filter((run) => run.length);
}

// draw shows two fields of the samples: the first as an area, and the second as a line.
export function draw(element, samples, { fields, steps, known = () => true }, cursor) {
  if (!samples.length) return element.replaceChildren();
  const { width, height } = element.getBoundingClientRect(), [from, to] = span(samples);
  const top = ceiling(Math.max(...samples.flatMap((sample) => fields.map((field) => sample[field]))));
  const x = (time) => +(left + ((time - from) / (to - from)) * (width - left - right)).toFixed(1);
  const y = (value) => +(height - below - (value / top) * (height - below - above)).toFixed(1);
  const path = (run, field) => run.map((s, i) => (!i ? `M${x(s.at)} ${y(s[field])}` : steps ? `H${x(s.at)}V${y(s[field])}` : `L${x(s.at)} ${y(s[field])}`)).join("");

  const parts = [0, top / 2, top].flatMap((value) => [
    svg("path", { class: "grid", d: `M${left} ${y(value)}H${width - right}` }),
    svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, number(value)),
  ]);
  for (const [time, anchor] of [[from, "start"], [(from + to) / 2, "middle"], [to, "end"]]) {
    parts.push(svg("text", { x: x(time), y: height - 3, "text-anchor": anchor }, clock(time)));
  }
  for (const run of runs(samples, known)) {
    parts.push(
      svg("path", { class: "area first", d: `${path(run, fields[0])}V${y(0)}H${x(run[0].at)}Z` }),
      svg("path", { class: "line second", d: path(run, fields[1]) }),
      svg("path", { class: "line first", d: path(run, fields[0]) }));
  }
  if (cursor) parts.push(svg("path", { class: "cursor", d: `M${x(cursor.at)} ${above}V${y(0)}` }));
  element.replaceChildren(...parts);
}
