// The base, the current prices and saved scenarios side by side, for the same customers.
import { chart } from "../chart.js";
import { el, find } from "../dom.js";
import { comparedScenarios } from "../scenarios/compared.js";
import { barOptions, sourceMarks } from "./charts.js";
import { ask, format, itemNamed, library, setting, state } from "./context.js";
import { changeInterval, changeNote, figureTable } from "./figures.js";
import { moneyStyle, totalKinds } from "./measures.js";
import { lazyPanel } from "./panels.js";

const plot = chart(find("#compare-chart"));

export const compared = comparedScenarios(state, library);
export const knownPrices = ({ content }) =>
  Object.fromEntries(Object.entries(content.prices).filter(([name]) => itemNamed.has(name)));

function draw({ items, outcomes, source }, { names }) {
  const [{ totals: base }] = outcomes,
    money = moneyStyle(base, format);
  const totalRow = ({ label, key, style, better }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, label),
      outcomes.map(({ totals: { [key]: figure } }) =>
        el(
          "td",
          { class: "num" },
          figure ? [el("span", { class: "value" }, style.value(figure.value)), changeNote(figure, style, better)] : "–",
        ),
      ),
    );
  const itemRow = (item, index) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, item),
      outcomes.map(({ prices, shares, extrapolated }) =>
        el(
          "td",
          { class: "num" },
          el(
            "span",
            { class: prices[index] !== outcomes[0].prices[index] && "value" },
            prices[index] === null ? "Off" : format.price(prices[index]),
          ),
          el("small", {}, format.percent(shares[index])),
          extrapolated.includes(item) && el("small", { class: "caution" }, "Extrapolated"),
        ),
      ),
    );
  const differs = (index) => outcomes.some(({ prices }) => prices[index] !== outcomes[0].prices[index]);
  const group = (title, rows) =>
    rows.length
      ? [el("tr", { class: "group" }, el("th", { colspan: names.length + 1, scope: "colgroup" }, title)), ...rows]
      : [];
  const itemRows = items.map(itemRow);
  find("#compare-table").replaceChildren(
    figureTable(
      "Scenarios side by side",
      ["Scenario", ...names],
      [
        ...totalKinds(base, format)
          .filter(({ key }) => base[key])
          .map(totalRow),
        ...group(
          "Prices that differ, with shares",
          itemRows.filter((_, index) => differs(index)),
        ),
        ...group(
          "The same price in all",
          itemRows.filter((_, index) => !differs(index)),
        ),
      ],
    ),
  );
  const key = outcomes.every(({ totals }) => totals.profit) ? "profit" : "revenue";
  const bars = outcomes
    .map(({ totals: { [key]: figure } }, index) => ({
      label: names[index],
      value: figure.change,
      text: money.change(figure.change, true),
      range: [figure.change_lower, figure.change_upper],
      note: changeInterval(figure, money),
      colour: figure.within_noise ? "series-8" : figure.change > 0 ? "gain" : "loss",
    }))
    .slice(1);
  find("#compare-chart").style.height = `${70 + 28 * bars.length}px`;
  return plot.draw(() => barOptions(`Change in ${key}${sourceMarks(source)}`, bars, money.value));
}

lazyPanel(state, "compare", {
  question() {
    const { base, prices } = state.content;
    return {
      ...setting(),
      base,
      names: ["Base", "On screen", ...compared().map(({ name }) => name)],
      scenarios: { ...[base, prices, ...compared().map(knownPrices)] },
    };
  },
  ask: ({ names, ...question }) => ask("simulate/batch", question),
  show: draw,
});
