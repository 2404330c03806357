// Demand, revenue and profit as the price of one item or section moves.
import { chart, colour } from "../../chart.js";
import { el, find, option } from "../../dom.js";
import { bandedLine, sourceMarks } from "../charts.js";
import { ask, format, state, styles } from "../context.js";
import { itemOptions } from "../editors/picker.js";
import { itemNamed, items, priceIn, sections, setPrices, setting, shownItems, toCoin } from "../editors/prices.js";
import { changeInterval } from "../figures.js";
import { moneyStyle } from "../measures.js";
import { lazyPanel, viewSelect } from "./panel.js";

const plots = { units: chart(find("#demand-curve")), money: chart(find("#money-curve")) };
const chosen = viewSelect("curve", find("#curve-of"), [
  ...itemOptions(shownItems, (item) => `item:${item.name}`),
  el(
    "optgroup",
    { label: "A whole section" },
    sections.map((section) => option(`section:${section}`, `All of ${section}`)),
  ),
]);
const asChange = ({ change, change_lower, change_upper }) => ({
  value: change,
  lower: change_lower,
  upper: change_upper,
});

function draw(curve, { prices }) {
  const { points, item, tested_range: tested } = curve;
  const x = (point) => (item ? point.price : point.price_change);
  const xText = item ? format.money : (change) => format.wholePercent(change, true);
  const [min, max] = [x(points[0]), x(points.at(-1))];
  const now = item ? priceIn(prices, itemNamed.get(item)) : 0;
  const money = moneyStyle(points[0].totals, format);
  const measures = [
    ["Revenue", "revenue", "series-1"],
    ["Profit", "profit", "series-3"],
  ].filter(([, key]) => points[0].totals[key]);
  const untested = (
    tested
      ? [
          [min, tested[0]],
          [tested[1], max],
        ]
      : [[min, max]]
  ).filter(([from, to]) => from < to);
  const marks = () => ({
    markArea: {
      silent: true,
      itemStyle: { color: colour("muted"), opacity: 0.08 },
      label: { position: "insideBottom", color: colour("muted"), fontSize: 11 },
      data: untested.map(([from, to]) => [{ name: "Not tested", xAxis: from }, { xAxis: to }]),
    },
    markLine: {
      silent: true,
      symbol: "none",
      lineStyle: { color: colour("muted") },
      label: { show: false },
      data: [{ xAxis: now }],
    },
  });
  const frame = (title, yText, describe) => ({
    title: { text: title + sourceMarks(curve.source) },
    grid: { left: 56, right: 16, top: 34, bottom: 4 },
    xAxis: {
      type: "value",
      min,
      max,
      splitLine: { show: false },
      axisLine: { onZero: false },
      axisLabel: { formatter: (value) => xText(value), showMinLabel: false, showMaxLabel: false, hideOverlap: true },
    },
    yAxis: {
      type: "value",
      splitNumber: 3,
      axisLine: { show: false },
      axisLabel: { formatter: (value) => yText(value) },
    },
    tooltip: {
      trigger: "axis",
      formatter: ([{ axisValue }]) =>
        points
          .filter((point) => x(point) === axisValue)
          .flatMap((point) => [xText(x(point)), ...describe(point)])
          .join("\n"),
    },
  });

  const [label, key] = measures.at(-1),
    safe = points.filter((point) => !point.extrapolated);
  const best = safe.toSorted((a, b) => b.totals[key].value - a.totals[key].value)[0],
    gain = best?.totals[key];
  const use = () =>
    setPrices(
      item
        ? [[item, toCoin(best.price)]]
        : items
            .filter((each) => each.section === curve.section && each.ours && priceIn(prices, each) !== null)
            .map((each) => [each.name, toCoin(priceIn(prices, each) * (1 + best.price_change))]),
    );
  find("#curve-story").replaceChildren(
    ...(gain?.change > 0
      ? [
          `In the tested range, ${label.toLowerCase()} is highest near `,
          el("strong", {}, xText(x(best))),
          `: ${money.change(gain.change, true)} for the whole menu${gain.within_noise ? ", which is within the noise" : ""}. `,
          el("button", { type: "button", class: "small", onclick: use }, "Use it"),
        ]
      : [`No point in the tested range brings more ${label.toLowerCase()} than now.`]),
  );

  return Promise.all([
    plots.units.draw(() => ({
      ...frame(`Units of ${item ?? curve.section}`, format.count, ({ units }) => [
        `${styles.tenths.value(units.value)} units`,
      ]),
      series: bandedLine(
        "Units",
        points.map((point) => [x(point), point.units]),
        "series-2",
        marks(),
      ),
    })),
    plots.money.draw(() => ({
      ...frame(
        "Change for the whole menu",
        (value) => money.change(value, true),
        ({ totals }) =>
          measures.map(
            ([name, each]) =>
              `${name} ${money.change(totals[each].change, true)} (${changeInterval(totals[each], money)})`,
          ),
      ),
      grid: { left: 56, right: 16, top: 52, bottom: 4 },
      legend: { top: 26, data: measures.map(([name]) => name), selectedMode: false },
      series: measures.flatMap(([name, each, tint], index) =>
        bandedLine(
          name,
          points.map((point) => [x(point), asChange(point.totals[each])]),
          tint,
          index ? {} : marks(),
        ),
      ),
    })),
  ]);
}

lazyPanel("curves", {
  question() {
    const [, kind, name] = /^(\w+):(.*)$/s.exec(chosen());
    return { ...setting(), prices: state.content.prices, [kind]: name };
  },
  ask: (question, options) => ask("/curve", question, options),
  show: draw,
});

// The curves follow the price that is being edited.
find("#menu").addEventListener("focusin", ({ target }) => {
  if (state.view.tab === "curves" && target.closest(".pricing"))
    state.look({ curve: `item:${target.closest("tr").dataset.item}` });
});
