// A market's headline figures and share charts, for the simulator and for its report.
import { chart } from "../chart.js";
import { el, find } from "../dom.js";
import { barOptions, sourceMarks } from "../simulator/charts.js";
import { changeNote, figureStyles, interval, moved, statCard } from "../simulator/figures.js";
import { counted } from "../simulator/format.js";
import { sentence } from "../simulator/totals.js";
import { bar, changeBar, fitTo, tint } from "./bars.js";

export const OUR_MEASURES = [
  ["share", "Our share"],
  ["units", "Our units"],
  ["revenue", "Our revenue"],
  ["profit", "Our profit"],
];
const NONE = "Buy nothing";
const plots = { shares: chart(find("#share-chart")), changes: chart(find("#change-chart")) };

/** Amounts have no decimals, unless they are so small that decimals matter. */
export function styleOf(measure, { upper, lower, base }, format) {
  const styles = figureStyles(format),
    size = Math.max(...[upper, lower, base].map(Math.abs));
  return (
    { share: styles.share, units: size >= 100 ? styles.count : styles.tenths }[measure] ??
    (size >= 1000 ? styles.wholeMoney : styles.money)
  );
}

/** A value with its change and its interval, for a table cell. */
export function figureParts(measure, figure, format, better) {
  if (!figure) return [el("span", { class: "muted" }, "–")];
  const style = styleOf(measure, figure, format);
  return [
    el("span", { class: "value" }, style.value(figure.value)),
    el("small", {}, interval(figure, style)),
    changeNote(figure, style, better) || "",
  ];
}

export const figureRow = (label, measure, figures, format, better) =>
  el(
    "tr",
    {},
    el("th", { scope: "row" }, label),
    figures.map((figure) => el("td", { class: "num" }, figureParts(measure, figure, format, better))),
  );

/** For each of `results`, a column of our products' totals. */
export const totalRows = (results, format) =>
  OUR_MEASURES.filter(([key]) => results.some((each) => each[key])).map(([key, label]) =>
    figureRow(
      label,
      key,
      results.map((each) => each[key]),
      format,
    ),
  );

export const groupRow = (title, columns) =>
  el("tr", { class: "group" }, el("th", { colspan: columns + 1, scope: "colgroup" }, title));

function verdict({ products, ours }, format) {
  if (!products.some((each) => each.ours && each.available))
    return ["None of the products on the market is marked as ours."];
  const untested = products.filter((each) => each.available && each.cautions.length).length;
  const changed = OUR_MEASURES.filter(
    ([key]) => (ours.revenue ? key === "revenue" || key === "profit" : key === "share") && ours[key]?.change,
  );
  return [
    ...changed.map(([key, label]) => sentence(label, ours[key], styleOf(key, ours[key], format), format)),
    ...(untested
      ? [
          el(
            "span",
            { class: "caution" },
            `${counted(untested, "product")} ${untested > 1 ? "go" : "goes"} beyond what was tested.`,
          ),
        ]
      : []),
  ];
}

/** `hint` stands in the verdict's place when there is nothing to say. */
export function showMarket(answer, format, hasBase, hint = "") {
  const { products, ours, none, withdrawn, source } = answer,
    { share } = figureStyles(format);
  const cards = OUR_MEASURES.filter(([key]) => ours[key]).map(([key, label]) =>
    statCard(label, ours[key], styleOf(key, ours[key], format)),
  );
  if (none) cards.push(statCard(NONE, none, share, -1));
  if (!hasBase) for (const card of cards) card.lastChild.remove();
  find("#totals").replaceChildren(...cards);
  const said = verdict(answer, format);
  find("#verdict").replaceChildren(...(said.length ? said : [hint]));

  const entries = [
    ...products.map((each, index) => [each.name, each.share, tint(index)]),
    ...(none ? [[NONE, none, "series-8"]] : []),
  ];
  const shares = entries.map(([name, figure, colour]) => bar(name, figure, format.percent, colour));
  const moves = [...entries, ...Object.entries(withdrawn)]
    .filter(([, figure]) => moved(figure, share))
    .map(([name, figure]) => changeBar(name, figure, share));
  fitTo(find("#share-chart"), shares);
  fitTo(find("#change-chart"), moves).hidden = !moves.length;
  return Promise.all([
    plots.shares.draw(() => barOptions(`Share of customers${sourceMarks(source)}`, shares, format.wholePercent)),
    plots.changes.draw(() =>
      barOptions(`Change from the base${sourceMarks(source)}`, moves, (value) => format.barePoints(value, true)),
    ),
  ]);
}
