// The headline figures, and what they say in plain words.
import { el, find } from "../dom.js";
import { format, moneyStyle, styles } from "./context.js";
import { statCard, tone } from "./figures.js";
import { counted } from "./format.js";

/** The label, key, style and better direction of each total. */
export const totalKinds = (totals) => [
  ["Revenue", "revenue", moneyStyle(totals.revenue), 1],
  ["Profit", "profit", moneyStyle(totals.revenue), 1],
  ["Items sold", "units", totals.units.base >= 100 ? styles.count : styles.tenths, 1],
  ["Revenue per customer", "revenue_per_customer", styles.money, 1],
  ["Items per order", "items_per_order", styles.decimal, 1],
  ["Order nothing", "empty_order_rate", styles.share, -1],
];

const withoutCosts = () =>
  el("div", { class: "stat" },
    el("dt", {}, "Profit"),
    el("dd", { class: "note" }, "Needs a cost for every item."),
    el("dd", {}, el("button", { type: "button", class: "small", "data-open": "costs-dialog" }, "Enter costs")),
  );

/** A sentence on the change in revenue or profit. */
export function sentence(label, figure, style) {
  const size = style.value(Math.abs(figure.change)), rises = figure.change > 0;
  if (figure.within_noise) return el("span", {}, el("strong", {}, `${label} could go either way:`), ` the ${size} ${rises ? "rise" : "fall"} is within the noise. `);
  const relative = figure.base > 0 ? ` (${format.percent(figure.change / figure.base, true)})` : "";
  return el("span", {}, el("strong", { class: tone(figure) }, `${label} ${rises ? "rises" : "falls"} by ${size}`), `${relative}. `);
}

function verdict({ totals, items }) {
  if (items.every((each) => each.price === each.base_price)) return ["These are the base prices. Change one to see what it does. Ranges are 90% intervals."];
  const untested = items.filter((each) => each.extrapolated).length;
  return [
    ...totalKinds(totals).slice(0, 2).flatMap(([label, key, style]) => (totals[key]?.change ? sentence(label, totals[key], style) : [])),
    untested > 0 ? el("span", { class: "caution" }, `${counted(untested, "price")} ${untested > 1 ? "lie" : "lies"} outside the tested range.`) : "",
  ];
}

export function showTotals(forecast) {
  const { totals } = forecast;
  find("#totals").replaceChildren(...totalKinds(totals).map(([label, key, ...rest]) => (totals[key] ? statCard(label, totals[key], ...rest) : withoutCosts())));
  find("#verdict").replaceChildren(forecast.source.calibrated ? el("span", { class: "badge info" }, "Calibrated") : "", " ", ...verdict(forecast));
}
