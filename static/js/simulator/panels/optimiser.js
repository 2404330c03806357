// Running a search as a job, and showing what it found.
import { SIGNED_OUT } from "../../api.js";
import { chart, colour } from "../../chart.js";
import { el, find } from "../../dom.js";
import { onSubmit, showErrors } from "../../forms.js";
import { watchJob } from "../../jobs/watch.js";
import { showFailure, toast } from "../../notices.js";
import { newBundles } from "../bundles.js";
import { sourceMarks } from "../charts.js";
import { askFit, checkEntries, format, setup, state, styles } from "../context.js";
import { itemNamed, items, priceIn, setPrices, withPrices } from "../editors/prices.js";
import { changeCell, changeInterval, figureTable, valueCell } from "../figures.js";
import { followCosts } from "../fit.js";
import { counted, listed, segmentText } from "../format.js";
import { itemStyle, moneyStyle } from "../measures.js";
import { sentence } from "../totals.js";
import { changeGoal, goal, goalOf, isAnswered, searchRequest } from "./goal.js";
import { form } from "./goal-form.js";
import { openLimits } from "./limits.js";
import { proposalTable, withProposal } from "./proposals.js";

const MOST_NAMED = 4;
const box = find("#found"),
  plot = chart(find("#frontier"));
let watched = null,
  found;

/** A new bundle is an item that has no base price. */
const itemOrBundle = (name) => itemNamed.get(name) ?? { name, ours: true, base_price: null };

/** What a result advises, as pairs of an item's name and its price. */
const adviceOf = ({ dropped, prices = {} }) =>
  dropped?.map((name) => [name, null]) ??
  [...items, ...newBundles(prices).map(([name]) => itemOrBundle(name))]
    .filter((item) => item.ours && Object.hasOwn(prices, item.name) && priceIn(prices, item) !== null)
    .map((item) => [item.name, priceIn(prices, item)]);

/** Items that are locked or off the menu stay as the screen has them. */
function use(result) {
  const { locked } = goal();
  setPrices(
    adviceOf(result).filter(
      ([name]) => !locked.includes(name) && priceIn(state.content.prices, itemOrBundle(name)) !== null,
    ),
  );
  toast("The menu is changed. Undo takes that back.");
}

/** What a gain is measured from, and for whom, as its search recorded it. */
function basisOf({ start, customers, segment }) {
  const terms = Object.entries(withPrices([], start)).map(([name, price]) =>
    price === null
      ? `${name} off`
      : typeof price === "number"
        ? `${name} at ${format.price(price)}`
        : `${name} ${price.bundle_of ? "added" : "changed"}`,
  );
  const named =
    terms.length > MOST_NAMED
      ? [...terms.slice(0, MOST_NAMED - 1), counted(terms.length - MOST_NAMED + 1, "other change")]
      : terms;
  const group = segmentText(segment);
  return `Measured from the menu’s base prices${named.length ? ` with ${listed(named)}` : ""}, for ${format.count(customers)} customers${group && ` (${group})`}.`;
}

function gainOf({ objective, gain, forecast, prices, dropped, search }) {
  const style = moneyStyle(forecast.totals, format),
    { orders } = forecast.totals;
  return el(
    "div",
    { class: "gain stack tight" },
    el(
      "div",
      { class: "row spread" },
      el("p", { class: "lead" }, sentence(objective === "profit" ? "Profit" : "Revenue", gain, style, format)),
      el(
        "button",
        { type: "button", class: "primary", onclick: () => use({ prices, dropped }) },
        dropped ? "Take them off" : "Use these prices",
      ),
    ),
    dropped && el("p", {}, `Drop ${listed(dropped)}.`),
    el("p", { class: "small" }, basisOf(search)),
    el(
      "p",
      { class: "muted small" },
      `90% interval ${changeInterval(gain, style)}. Orders ${format.percent(orders.change / orders.base || 0, true)}.`,
    ),
  );
}

function priceTable({ forecast }) {
  const style = itemStyle("units", forecast, format);
  const rows = forecast.items
    .filter((each) => each.price !== each.base_price)
    .map((each) =>
      el(
        "tr",
        {},
        el("th", { scope: "row" }, each.item),
        el("td", { class: "num muted" }, format.price(each.base_price)),
        el(
          "td",
          { class: "num" },
          el("span", { class: "value" }, each.price === null ? "Off" : format.price(each.price)),
        ),
        changeCell(each.units, style),
      ),
    );
  return rows.length
    ? figureTable("New prices", ["Item", "From", "To", "Units"], rows)
    : "No allowed prices do better than the starting ones.";
}

const reachTable = ({ steps }) =>
  figureTable(
    "Reach",
    ["Adding, in turn", "Customers reached", "It adds"],
    steps.map(({ item, reach }) =>
      el("tr", {}, el("th", { scope: "row" }, item), valueCell(reach, styles.share), changeCell(reach, styles.share)),
    ),
  );

function drawFrontier({ frontier, objective, gain, forecast, prices }) {
  const style = moneyStyle(forecast.totals, format);
  const point = ({ totals, prices }) => ({
    value: [totals.orders.change / totals.orders.base, totals[objective].change],
    prices,
  });
  const named = (name, data, tint) => ({
    type: "scatter",
    name,
    symbolSize: 13,
    z: 5,
    itemStyle: { color: colour(tint), opacity: 1 },
    label: { show: true, formatter: name, position: "top", color: colour("text") },
    data: [data],
  });
  return plot.draw(() => ({
    title: { text: `${objective === "profit" ? "Profit" : "Revenue"} against orders${sourceMarks(forecast.source)}` },
    grid: { left: 8, right: 24, top: 50, bottom: 40 },
    tooltip: {
      formatter: ({
        data: {
          value: [orders, gain],
          prices,
        },
      }) =>
        `${style.change(gain, true)} ${objective}\n${format.percent(orders, true)} orders${prices ? "\nClick to use these prices" : ""}`,
    },
    xAxis: {
      type: "value",
      name: "Change in orders",
      nameLocation: "middle",
      nameGap: 26,
      axisLabel: { formatter: (value) => format.wholePercent(value, true), hideOverlap: true },
    },
    yAxis: { type: "value", splitNumber: 4, axisLabel: { formatter: (value) => style.change(value, true) } },
    series: [
      { type: "line", symbolSize: 9, lineStyle: { width: 2.5 }, data: frontier.map(point) },
      named("Start", { value: [0, 0] }, "series-8"),
      named("Best", point({ totals: { ...forecast.totals, [objective]: gain }, prices }), "gain"),
    ],
  }));
}
plot.on("click", ({ data }) => data?.prices && use(data));

function show(result) {
  const notes = result.notes.map((text) => el("p", { class: "muted small" }, text));
  // The first note says why a model's prices are not to be relied on, and goes above them.
  find("#unreliable").hidden = result.reliable !== false;
  if (result.reliable === false) find("#unreliable p").textContent = notes.shift().textContent;
  find("#found-summary").replaceChildren(...(result.gain ? [gainOf(result)] : []), ...notes);
  find("#found-table").replaceChildren(
    (result.steps ? reachTable : result.proposals ? proposalTable : priceTable)(result),
  );
  find("#frontier").hidden = !(result.frontier?.length > 1);
  box.hidden = false;
  if (result.frontier) drawFrontier(result);
  box.scrollIntoView({ block: "nearest" });
}

async function watch(id) {
  const progress = el("div");
  find("#search-progress").replaceChildren(progress);
  // A link may name a job of someone else, which is no fault of this user.
  const job = await watchJob(id, progress).catch((error) => (error.status === SIGNED_OUT ? showFailure(error) : null));
  if (watched !== id) return;
  if (job?.state === "failed") form.prepend(el("div", { class: "notice bad form-error", role: "alert" }, job.error));
  if (!job?.result?.search) return job !== undefined && state.look({ job: null });
  found = { ...job.result, fit: Number(new URL(job.result_url, location).searchParams.get("fit")) };
  show(found);
  changeGoal(Object.keys(state.view.goal).length ? {} : goalOf(found));
  followCosts(state, setup);
}
addEventListener("focus", () => followCosts(state, setup));

const advisedBy = (result) =>
  result.proposals?.map((each) => withProposal(result.search.start, each)) ?? [
    withPrices(adviceOf(result), result.search.start),
  ];

onSubmit(form, async () => {
  checkEntries("searched");
  try {
    state.look({ job: (await askFit(...searchRequest())).id });
  } catch (error) {
    if (!error.problems?.some(({ field }) => field?.startsWith("bounds."))) throw error;
    showErrors(openLimits(), error)?.focus();
  }
});

state.listen(({ view }) => {
  if (watched !== view.job) {
    [watched, found, box.hidden] = [view.job, null, true];
    if (Number.isInteger(watched)) watch(watched);
  }
  const isStale = found && (found.fit !== setup.fit_id || !isAnswered(found, advisedBy(found)));
  find("#found-stale").hidden = !box.toggleAttribute("data-stale", Boolean(isStale));
});
