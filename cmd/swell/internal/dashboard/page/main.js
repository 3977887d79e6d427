import { Detail } from "./detail.js";
import { $, idOf, plural, say } from "./dom.js";
import { List } from "./list.js";

let services = [];

async function get(what, query) {
  const response = await fetch(`internal/${what}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const stopped = () => say("problem", "swell does not answer; it may have ended. This is what it said last.");
const refresh = () => detail.refresh(get).catch(stopped);
const detail = new Detail(refresh);
const list = new List((id) => {
  history.replaceState(null, "", `#${id}`);
  choose();
  refresh();
});

// The address names the chosen service, so that a link leads to it.
function choose() {
  if (!location.hash && list.shown.length) history.replaceState(null, "", `#${idOf(list.shown[0])}`);
  const id = location.hash.slice(1);
  list.mark(id);
  detail.show(services.find((service) => idOf(service) === id));
}

async function update() {
  const view = await get("overview");
  services = view.services ?? [];
  const sum = (field) => services.reduce((total, service) => total + service[field], 0);
  say("totals", `${plural(services.length, "service")} in ${view.scope}, ${sum("ready")} of ${plural(sum("replicas"), "pod")} ready`);
  say("problem", view.problem);
  $("shadow").hidden = !view.shadow;
  list.show(services);
  choose();
  await detail.refresh(get);
}

addEventListener("hashchange", choose);
for (;;) {
  const second = new Promise((resolve) => setTimeout(resolve, 1000));
  await update().catch((error) => {
    stopped();
    if (!/fetch|network|load failed/i.test(error.message)) console.error(error);
  });
  await second;
}
