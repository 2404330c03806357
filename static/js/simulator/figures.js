// Showing a figure: a forecast with its interval, and its change from base with an interval of its own.
import { el } from "../dom.js";

/** How to write the value, change and ends of the change's interval of each kind of figure. */
export function figureStyles(format) {
  const style = (value, change = value, ends = change) => ({ value, change, ends });
  return {
    share: style(format.percent, format.points, format.barePoints),
    money: style(format.money),
    wholeMoney: style(format.wholeMoney),
    count: style(format.count),
    tenths: style(format.tenths),
    decimal: style(format.decimal),
  };
}

export const interval = (figure, style) => `${style.value(figure.lower)} to ${style.value(figure.upper)}`;
export const changeInterval = (figure, style) =>
  `${style.ends(figure.change_lower, true)} to ${style.ends(figure.change_upper, true)}`;

/** Whether a change is large enough for its style to show. */
export const moved = (figure, style) => style.change(figure.change, true) !== style.change(0, true);

/** good, bad, or empty for a change that is within the noise. `better` is 1 if more is better, and -1 if less is. */
export const tone = (figure, better = 1) =>
  figure.within_noise || !figure.change ? "" : figure.change * better > 0 ? "good" : "bad";

/** A card for <dl class="stats">. */
export function statCard({ label, figure, style, better }, hasBase) {
  const change =
    moved(figure, style) && el("span", { class: `badge ${tone(figure, better)}` }, style.change(figure.change, true));
  const verdict = [
    figure.within_noise ? "Within the noise: " : "Change ",
    el("span", { class: "nowrap" }, changeInterval(figure, style)),
  ];
  return el(
    "div",
    { class: "stat" },
    el("dt", {}, label),
    el("dd", { class: "headline" }, el("span", { class: "value" }, style.value(figure.value)), change),
    el("dd", { class: "note" }, interval(figure, style)),
    hasBase && el("dd", { class: "note" }, change ? verdict : figure.change ? "Barely changes" : "Same as base"),
  );
}

/** A table cell with the value over its interval. */
export const valueCell = (figure, style) =>
  el(
    "td",
    { class: "num" },
    el("span", { class: "value" }, style.value(figure.value)),
    el("small", {}, interval(figure, style)),
  );

export const changeParts = (figure, style, better = 1) =>
  moved(figure, style)
    ? [
        el(
          "span",
          { class: `change ${tone(figure, better) || "muted"}` },
          figure.within_noise && el("abbr", { title: "Within the noise" }, "≈"),
          style.change(figure.change, true),
        ),
        el("small", {}, changeInterval(figure, style)),
      ]
    : [el("span", { class: "muted" }, "–")];

/** For a table cell: the value and, in small print, as much as is known of its interval and its change. */
export function figureParts(figure, style, better) {
  if (!figure) return [el("span", { class: "muted" }, "–")];
  const value = el("span", { class: "value" }, style.value(figure.value));
  if (figure.lower === undefined) return [value];
  const change = moved(figure, style)
    ? [el("small", { title: changeInterval(figure, style) }, changeParts(figure, style, better)[0])]
    : [];
  return [value, el("small", {}, interval(figure, style)), ...change];
}

/** A table cell with the change over its interval. */
export const changeCell = (figure, style, better) => el("td", { class: "num" }, changeParts(figure, style, better));

/** A table that scrolls sideways. Columns after the first hold numbers. */
export function figureTable(label, headings, rows) {
  const head = el(
    "tr",
    {},
    headings.map((text, index) => el("th", { scope: "col", class: index > 0 && "num" }, text)),
  );
  const table = el("table", { class: "figures" }, el("thead", {}, head), el("tbody", {}, rows));
  return el("div", { class: "table-wrap", role: "group", "aria-label": label, tabindex: 0 }, table);
}

export const tableRow = (label, cells) =>
  el(
    "tr",
    {},
    el("th", { scope: "row" }, label),
    cells.map((parts) => el("td", { class: "num" }, parts)),
  );

/** A heading across a table that has `columns` besides the rows' names. */
export const groupRow = (title, columns) =>
  el("tr", { class: "group" }, el("th", { colspan: columns + 1, scope: "colgroup" }, title));

/** What was calibrated. A source that an older share link stored has no label. */
export const calibrationLabel = (source) => source.calibration_label ?? "Sales levels calibrated";

/** Fills #source and #warnings from the `source` of an answer. */
export function showSource({ share_rule, draws, calibrated, base_size, warnings, facts }) {
  const rule = `${share_rule} (${draws}). Respondents: ${base_size.respondents.toLocaleString("en")}.`;
  document.getElementById("source").textContent = calibrated ? `${rule} ${facts.Calibration}.` : rule;
  const box = document.getElementById("warnings");
  if (box.textContent !== warnings.join(""))
    box.replaceChildren(...warnings.map((text) => el("div", { class: "notice warn" }, text)));
}
