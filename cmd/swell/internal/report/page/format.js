// Numbers and times as text, and the round values that mark an axis.

const minute = 60, hour = 60 * minute, day = 24 * hour;

const wholeFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const smallFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

function numberText(value) {
  return (value < 100 ? smallFormat : wholeFormat).format(value);
}

// timeText writes a duration as the command line does, to the millisecond: 1h2m3.5s.
function timeText(seconds) {
  const ms = Math.round(seconds * 1000);
  const parts = [[Math.floor(ms / 1000 / hour), "h"], [Math.floor(ms / 1000 / minute) % 60, "m"], [ms % 60000 / 1000, "s"]];
  return parts.filter(([n]) => n > 0).map(([n, unit]) => n + unit).join("") || "0s";
}

// roundStep is the first of 1, 2, 5, 10, ... times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

const clockSteps = [...[1, minute].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)), ...[1, 2, 3, 6, 12].map((n) => n * hour)];

function timeStep(least) {
  if (least < 1) return roundStep(least);
  return clockSteps.find((step) => step >= least) ?? day * roundStep(Math.max(1, least / day));
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step), last = Math.floor(to / step + 1e-9);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}
