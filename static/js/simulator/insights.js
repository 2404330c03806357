// What people value: importances, willingness to pay and utilities, for everyone or for one group.
import { keepInAddress } from "../address.js";
import { api } from "../api.js";
import { chart } from "../chart.js";
import { el, find, pageData } from "../dom.js";
import { errorParts } from "../notices.js";
import { createStore, same } from "../store.js";
import { barOptions, fitTo, levelLabel, sourceMarks, tint, valueBar } from "./charts.js";
import { figureTable } from "./figures.js";
import { followingFit } from "./fit.js";
import { numberFormat } from "./format.js";
import { latest } from "./latest.js";

const data = pageData("insight-data");
const format = numberFormat(data);
const plots = Object.fromEntries(["importances", "willingness", "utilities"].map((id) => [id, chart(find(`#${id}`))]));
const spread = ({ lower, upper }, write) => (lower === upper ? "" : `${write(lower)} to ${write(upper)}`);
const cell = (figure, write) =>
  el("td", { class: "num" }, figure && [write(figure.value), " ", el("small", {}, spread(figure, write))]);

function draw(id, title, bars, axisFormat) {
  const box = fitTo(find(`#${id}`), bars);
  return plots[id].draw(() => barOptions(title, bars, axisFormat, box.clientWidth * 0.4));
}

function worthBars({ name, levels, reference, willingness_to_pay_per_unit: perUnit }, index) {
  const others = levels.filter((each) => each.willingness_to_pay && each.level !== reference);
  const ranged = perUnit
    ? others.toSorted((a, b) => b.willingness_to_pay.value - a.willingness_to_pay.value).slice(0, 1)
    : others;
  const label = (level) =>
    level === "Yes" && reference === "No"
      ? name
      : reference.startsWith("(")
        ? levelLabel(name, level)
        : `${levelLabel(name, level)}, not ${reference}`;
  return ranged.map((each) => valueBar(label(each.level), each.willingness_to_pay, format.money, tint(index)));
}

function levelRows({ name, importance, levels, reference, willingness_to_pay_per_unit: perUnit }, hasWorth) {
  const row = (label, utility, worth) =>
    el("tr", {}, el("th", { scope: "row" }, label), cell(utility, format.decimal), hasWorth && worth);
  const weight = el(
    "span",
    { class: "muted small" },
    ` importance ${format.percent(importance.value)} (${spread(importance, format.percent)})`,
  );
  const worth = (each) =>
    each.willingness_to_pay && each.level === reference
      ? el("td", { class: "num" }, el("small", {}, "reference"))
      : cell(each.willingness_to_pay, format.money);
  return [
    el("tr", { class: "group" }, el("th", { scope: "colgroup", colspan: 2 + hasWorth }, name, weight)),
    ...levels.map((each) => row(each.level, each.utility, worth(each))),
    perUnit && row("One unit more", null, cell(perUnit, Math.abs(perUnit.value) < 1 ? format.price : format.money)),
  ];
}

function interactionCard({ attributes, rows, columns, utilities }) {
  const title = attributes.join(" × ");
  const cells = (index) =>
    utilities.slice(index * columns.length, (index + 1) * columns.length).map((each) => cell(each, format.decimal));
  return el(
    "section",
    { class: "card" },
    el("h2", {}, title),
    el("p", { class: "muted small" }, "What each pair adds to the utilities of its two levels."),
    figureTable(
      title,
      [attributes[0], ...columns],
      rows.map((label, index) => el("tr", {}, el("th", { scope: "row" }, label), cells(index))),
    ),
  );
}

function show({ attributes, interactions, none_utility: none, notes, source }) {
  const notice = (tone) => (text) => el("div", { class: `notice ${tone}` }, text);
  find("#warnings").replaceChildren(...source.warnings.map(notice("warn")), ...notes.map(notice("info")));
  const worths = attributes.flatMap(worthBars),
    hasWorth = worths.length > 0;
  find("#worth").hidden = !hasWorth;
  const rows = attributes.flatMap((each) => levelRows(each, hasWorth));
  if (none)
    rows.push(
      el(
        "tr",
        { class: "group" },
        el("th", { scope: "row" }, "None option"),
        cell(none, format.decimal),
        hasWorth && el("td"),
      ),
    );
  find("#levels").replaceChildren(
    figureTable("Utilities", ["Level", "Utility", ...(hasWorth ? ["Willingness to pay"] : [])], rows),
  );
  find("#interactions").replaceChildren(...interactions.map(interactionCard));
  const importances = attributes.map((each, index) =>
    valueBar(each.name, each.importance, format.percent, tint(index)),
  );
  const utilities = attributes.flatMap(({ name, levels }, index) =>
    levels.map((each) => valueBar(levelLabel(name, each.level), each.utility, format.decimal, tint(index))),
  );
  return Promise.all([
    draw(
      "importances",
      `Importance${sourceMarks(source)}`,
      importances.toSorted((a, b) => b.value - a.value),
      format.wholePercent,
    ),
    draw("willingness", `Willingness to pay, ${data.currency}${sourceMarks(source)}`, worths, format.plain),
    draw("utilities", `Utility${sourceMarks(source)}`, utilities, format.plain),
  ]);
}

const state = createStore({ content: {}, view: { segment: {} } }),
  picker = find("#segment");
const load = latest(find("#insights"), {
  ask: (segment) => followingFit(state, () => api("POST", `/api/v1/fits/${data.fit}/insights`, { segment })),
  show,
  fail: (error) =>
    find("#warnings").replaceChildren(el("div", { class: "notice bad", role: "alert" }, errorParts(error))),
});

picker?.addEventListener("change", () => state.look({ segment: JSON.parse(picker.value) }));
state.listen(({ view }) => {
  const chosen = [...(picker?.options ?? [])].find(({ value }) => same(JSON.parse(value), view.segment));
  if (picker) picker.selectedIndex = chosen?.index ?? 0;
  const segment = chosen ? view.segment : {},
    [[variable, [group]] = [undefined, []]] = Object.entries(segment);
  find("#download").search = new URLSearchParams(variable ? { variable, group } : {});
  load(segment);
});
keepInAddress(state);
