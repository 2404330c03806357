// The pick-one simulator: each change of state asks for a forecast, which every part then shows.
import { el, find } from "../dom.js";
import { clearErrors, showErrors } from "../forms.js";
import { sharing } from "../scenarios/sharing.js";
import { audience } from "../simulator/audience.js";
import { showSource } from "../simulator/figures.js";
import { latest } from "../simulator/latest.js";
import { panelTabs } from "../simulator/panels.js";
import { compared } from "./compare.js";
import { asBase, ask, fitUrl, format, library, lineupOf, setup, state } from "./context.js";
import "./costs.js";
import { showProductResults, showProducts } from "./products.js";
import { showMarket } from "./results.js";
import "./search.js";
import "./sensitivity.js";
import { splitVariable } from "./split.js";

const WITHOUT_BASE =
  "Describe today’s market and press “Use as base”. Every change is then measured from it. Ranges are 90% intervals.";
const AT_BASE = "Change a product or add one to see what it does.";
const page = find("#simulator"),
  lineup = find("#lineup"),
  none = find("#none");

const forecast = latest(page, {
  ask: (content) => ask("", content),
  show(answer, { base }) {
    if (page.classList.contains("failed")) clearErrors(lineup);
    page.classList.remove("failed");
    showProductResults(answer);
    showSource(answer.source);
    return showMarket(answer, format, base !== null, base ? AT_BASE : WITHOUT_BASE);
  },
  fail(error) {
    page.classList.add("failed");
    const retry =
      error.status !== 422 && el("button", { type: "button", class: "small", onclick: state.start }, "Try again");
    find("#verdict").replaceChildren(
      el("strong", { class: "bad", role: "alert" }, error.problems[0]?.message ?? error.message, " ", retry),
    );
    if (error.problems.length) showErrors(lineup, error);
  },
});

function exported(kind) {
  const others = state.view.tab === "compare" ? compared().filter(({ name }) => name !== library.name()) : [];
  const lineups = Object.fromEntries(others.map(({ name, content }) => [name, lineupOf(content)]));
  return [
    `${fitUrl}/market/export.${kind}`,
    { ...state.content, name: library.name(), others: lineups, variable: splitVariable() },
  ];
}

find("#set-base").addEventListener("click", () => state.edit(asBase(state.content, "")));
find("#reset-base").addEventListener("click", () => state.edit({ base: null, base_name: "" }));
find("#rule").addEventListener("change", ({ target }) => state.edit({ rule: target.value }));
none?.addEventListener("change", () => state.edit({ none: none.checked }));
state.listen(({ content }) => {
  showProducts();
  forecast(content);
  find("#rule").value = content.rule;
  if (none) none.checked = content.none;
  find("#reset-base").hidden = !content.base;
  find("#reset-base span").textContent = `Base: ${content.base_name || "earlier market"}`;
});
panelTabs(state);
audience(state, setup, format, (segment) => ask("", { ...setup.example, segment }));
sharing(state, setup, library, exported);
state.start();
