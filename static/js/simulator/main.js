// The menu simulator: each change of state asks for a forecast, which every part then shows.
import { el, find } from "../dom.js";
import { sharing } from "../scenarios/sharing.js";
import { audience } from "./audience.js";
import "./bulk.js";
import { compared, knownPrices } from "./compare.js";
import { ask, fitUrl, format, library, setup, state } from "./context.js";
import "./curves.js";
import { showDemand } from "./demand.js";
import "./elasticities.js";
import { showSource } from "./figures.js";
import "./known.js";
import { latest } from "./latest.js";
import { showForecast } from "./menu.js";
import "./optimiser.js";
import { panelTabs } from "./panels.js";
import { showTotals } from "./totals.js";

const HINT = "Change a price or switch an item off, and this chart shows where its customers go.";
const page = find("#simulator");
const withoutCosts = el(
  "div",
  { class: "stat" },
  el("dt", {}, "Profit"),
  el("dd", { class: "note" }, "Needs a cost for every item."),
  el("dd", {}, el("button", { type: "button", class: "small", "data-open": "costs-dialog" }, "Enter costs")),
);

const forecast = latest(page, {
  ask: (content) => ask("simulate", content),
  show(answer) {
    page.classList.remove("failed");
    showTotals(answer, format, withoutCosts);
    showForecast(answer);
    showSource(answer.source);
    return showDemand(answer, format, HINT);
  },
  fail(error) {
    page.classList.add("failed");
    const retry =
      error.status !== 422 && el("button", { type: "button", class: "small", onclick: state.start }, "Try again");
    find("#verdict").replaceChildren(el("strong", { class: "bad", role: "alert" }, error.message, " ", retry));
  },
});

function exported(kind) {
  const others = state.view.tab === "compare" ? compared().filter(({ name }) => name !== library.name()) : [];
  const body = {
    ...state.content,
    name: library.name(),
    others: Object.fromEntries(others.map((each) => [each.name, knownPrices(each)])),
  };
  return [`${fitUrl}/simulate/export.${kind}`, body];
}

find("#reset-base").addEventListener("click", () => state.edit({ base: {}, base_name: "" }));
find("#to-insights").addEventListener("click", () => find(".insights [aria-selected=true]").focus());
state.listen(({ content }) => {
  forecast(content);
  find("#reset-base").hidden = !content.base_name && !Object.keys(content.base).length;
  find("#reset-base span").textContent = `Base: ${content.base_name || "other prices"}`;
});
panelTabs(state);
audience(state, setup, format, (segment) => ask("simulate", { segment }));
sharing(state, setup, library, exported);
state.start();
if (setup.forecasts_orders) import("./orders.js").then(state.start);
if (Object.keys(setup.variables).length) import("./split.js").then(state.start);
