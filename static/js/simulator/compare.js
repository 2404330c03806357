// The base, the current prices and saved scenarios side by side, for the same customers.
import { chart } from "../chart.js";
import { el, find, findAll } from "../dom.js";
import { barOptions, sourceMarks } from "./charts.js";
import { ask, format, itemNamed, library, setting, state } from "./context.js";
import { changeInterval, changeNote, figureTable } from "./figures.js";
import { moneyStyle, totalKinds } from "./measures.js";
import { lazyPanel } from "./panels.js";

const MOST_COMPARED = 12, FIRST_COMPARED = 3;
const plot = chart(find("#compare-chart")), choices = find("#compare-choices");

/** Until the user chooses, the newest few. */
export const compared = () =>
  Array.isArray(state.view.compared)
    ? library.saved.filter(({ id }) => state.view.compared.includes(id)).slice(0, MOST_COMPARED)
    : library.saved.filter(({ id }) => id !== state.view.scenario?.id).slice(0, FIRST_COMPARED);
export const knownPrices = ({ content }) => Object.fromEntries(Object.entries(content.prices).filter(([name]) => itemNamed.has(name)));

function draw({ items, outcomes, source }, { names }) {
  const [{ totals: base }] = outcomes, money = moneyStyle(base, format);
  const totalRow = ({ label, key, style, better }) =>
    el("tr", {}, el("th", { scope: "row" }, label), outcomes.map(({ totals: { [key]: figure } }) =>
      el("td", { class: "num" }, figure ? [el("span", { class: "value" }, style.value(figure.value)), changeNote(figure, style, better)] : "–")));
  const itemRow = (item, index) =>
    el("tr", {}, el("th", { scope: "row" }, item), outcomes.map(({ prices, shares, extrapolated }) =>
      el("td", { class: "num" },
        el("span", { class: prices[index] !== outcomes[0].prices[index] && "value" }, prices[index] === null ? "Off" : format.price(prices[index])),
        el("small", {}, format.percent(shares[index])),
        extrapolated.includes(item) && el("small", { class: "caution" }, "Extrapolated"))));
  const differs = (index) => outcomes.some(({ prices }) => prices[index] !== outcomes[0].prices[index]);
  const group = (title, rows) => (rows.length ? [el("tr", { class: "group" }, el("th", { colspan: names.length + 1, scope: "colgroup" }, title)), ...rows] : []);
  const itemRows = items.map(itemRow);
  find("#compare-table").replaceChildren(figureTable("Scenarios side by side", ["Scenario", ...names], [
    ...totalKinds(base, format).filter(({ key }) => base[key]).map(totalRow),
    ...group("Prices that differ, with shares", itemRows.filter((_, index) => differs(index))),
    ...group("The same price in all", itemRows.filter((_, index) => !differs(index))),
  ]));
  const key = outcomes.every(({ totals }) => totals.profit) ? "profit" : "revenue";
  const bars = outcomes.map(({ totals: { [key]: figure } }, index) => ({
    label: names[index], value: figure.change, text: money.change(figure.change, true), range: [figure.change_lower, figure.change_upper],
    note: changeInterval(figure, money), colour: figure.within_noise ? "series-8" : figure.change > 0 ? "gain" : "loss",
  })).slice(1);
  find("#compare-chart").style.height = `${70 + 28 * bars.length}px`;
  return plot.draw(() => barOptions(`Change in ${key}${sourceMarks(source)}`, bars, money.value));
}

let offered;
state.listen(() => {
  if (offered !== library.saved) {
    offered = library.saved;
    const boxes = offered.map(({ id, name }) => el("label", { class: "check" }, el("input", { type: "checkbox", value: id }), name));
    choices.replaceChildren(...(boxes.length ? boxes : [el("p", { class: "muted" }, "Save a scenario, and it appears here to compare with.")]));
  }
  const ids = compared().map(({ id }) => String(id));
  for (const box of findAll("input", choices)) {
    box.checked = ids.includes(box.value);
    box.disabled = !box.checked && ids.length >= MOST_COMPARED;
  }
});
choices.addEventListener("change", () => state.look({ compared: findAll(":checked", choices).map((box) => Number(box.value)) }));

lazyPanel(state, "compare", {
  question() {
    const { base, prices } = state.content;
    return { ...setting(), base, names: ["Base", "On screen", ...compared().map(({ name }) => name)], scenarios: { ...[base, prices, ...compared().map(knownPrices)] } };
  },
  ask: ({ names, ...question }) => ask("simulate/batch", question),
  show: draw,
});
