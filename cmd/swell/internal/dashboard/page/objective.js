// One revision's objective: what is achieved, the rule in force, and what other objectives would cost.

import { $, clock, html, number, plural, replace } from "./dom.js";

/**
 * Cost and Objective are explain.ObjectiveCost and explain.Objective.
 * @typedef {{objective: string, pods: number, missed?: boolean}} Cost
 * @typedef {object} Objective
 * @property {string} objective
 * @property {number} allowedLateShare
 * @property {number} requests
 * @property {number} late
 * @property {number} overSeconds
 * @property {string} rule
 * @property {string} [unmet]
 * @property {string} [pod]
 * @property {{at: string, periodSeconds: number, load: number}} [burst]
 * @property {Cost[]} [costs]
 */

/** @type {(share: number) => string} */
const percent = (share) => share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 3 });

/** @type {(seconds: number) => string} */
const duration = (seconds) => (seconds < 120 ? plural(seconds, "second") : seconds < 7200 ? plural(seconds / 60, "minute") : plural(seconds / 3600, "hour"));

/** @type {(objective: Objective) => string} */
function achieved({ requests, late, overSeconds, allowedLateShare }) {
  if (!requests) return "No request has been timed yet";
  const verdict = late / requests > allowedLateShare ? "Missed" : "Met";
  return `${verdict}: ${number(late)} of ${plural(requests, "request")} (${percent(late / requests)}) were late in the last ${duration(overSeconds)}`;
}

/** @type {(objective: Objective) => [label: string, text: string][]} */
function costRows({ objective, costs = [] }) {
  const own = costs.findIndex((cost) => cost.objective === objective);
  return costs.map((cost, i) => [
    i === own ? "Cost" : i < own ? "Looser" : "Stricter",
    `${cost.objective} needs about ${plural(cost.pods, "pod")} on average${cost.missed ? ", and would still have been missed" : ""}`,
  ]);
}

/** @param {Objective | undefined} objective is undefined for a revision without one. */
export function showObjective(objective) {
  /** @type {HTMLElement} */ ($("aimed")).hidden = !objective;
  if (!objective) return;
  const { burst } = objective;
  const rows = [
    ["Objective", `${objective.objective}: at most ${percent(objective.allowedLateShare)} of requests may be late`],
    ["Achieved", achieved(objective)],
    ["Problem", objective.unmet && `${objective.unmet}.`],
    ["Rule", objective.rule],
    ["Pods", objective.pod],
    ["Pattern", burst && `A burst of ${plural(burst.load, "in-flight request")} comes every ${duration(burst.periodSeconds)}; the next is due at ${clock(burst.at)}`],
    ...costRows(objective),
  ];
  replace("objective", rows.filter(([, text]) => text).map(([label, text]) => html("tr", {}, html("td", { class: "aside" }, label), html("td", {}, text))));
}
