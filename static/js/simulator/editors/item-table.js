// The menu table: searching, sorting, pasting, and moving between rows by keyboard.
import { el, find } from "../../dom.js";
import { discardRefused } from "../../entry.js";
import { toast } from "../../notices.js";
import { format, state } from "../context.js";
import { onForecast } from "../forecast.js";
import { counted } from "../format.js";
import { itemStyle } from "../measures.js";
import { isRange, pastedCells } from "../paste.js";
import { menuRow } from "./item-row.js";
import { amountFault, items, leavesNothing, NOTHING_LEFT, priceOf, sections, setPrices, withPrices } from "./prices.js";

const table = find("#menu"),
  search = find("#search"),
  measure = find("#measure"),
  sort = find("#sort");
const rows = new Map(items.map((item) => [item.name, menuRow(item)]));
const headings = new Map(sections.map((section) => [section, sectionHeading(section)]));
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let ordered = [],
  arrangedFor,
  forecast,
  shownMeasure;

function sectionHeading(section) {
  const button = el(
    "button",
    { type: "button", class: "quiet small", "data-adjust": section, "aria-label": `Change all prices in ${section}` },
    "Change all",
  );
  return el(
    "tr",
    { class: "group" },
    el("th", { colspan: 5, scope: "colgroup" }, el("div", { class: "row spread" }, section, button)),
  );
}

const visibleRows = () => ordered.filter((row) => !row.element.hidden);
export const visibleItems = () => visibleRows().map((row) => row.item);

/** Only when asked: rows that moved with every keystroke would run away from the pointer. */
function arrange() {
  const figure = ({ item }) => forecast?.items[items.indexOf(item)][state.view.measure];
  const descending = (key) => (a, b) => (key(b) ?? -Infinity) - (key(a) ?? -Infinity) || 0;
  const orders = {
    name: (a, b) => a.item.name.localeCompare(b.item.name, undefined, { numeric: true }),
    price: descending(({ item }) => priceOf(item)),
    value: descending((row) => figure(row)?.value),
    change: descending((row) => Math.abs(figure(row)?.change ?? 0)),
  };
  const order = orders[state.view.sort];
  ordered = [...rows.values()].sort(
    order ?? ((a, b) => sections.indexOf(a.item.section) - sections.indexOf(b.item.section)),
  );
  const opensSection = (row, index) => !order && row.item.section !== ordered[index - 1]?.item.section;
  find("#surveyed").replaceChildren(
    ...ordered.flatMap((row, index) =>
      opensSection(row, index) ? [headings.get(row.item.section), row.element] : row.element,
    ),
  );
  filter();
}

function filter() {
  const words = folded(search.value).split(/\s+/);
  for (const { item, element } of ordered)
    element.hidden = !words.every((word) => folded(`${item.name} ${item.section}`).includes(word));
  const left = new Set(visibleItems().map((item) => item.section));
  for (const [section, heading] of headings) heading.hidden = !left.has(section);
  find("#no-match").hidden = left.size > 0;
}

function showResults() {
  shownMeasure = state.view.measure;
  const style = itemStyle(shownMeasure, forecast, format);
  const largest = Math.max(...forecast.items.map((each) => each[shownMeasure]?.value ?? 0));
  find("#measure-heading").textContent = measure.selectedOptions[0]?.text;
  for (const each of forecast.items) rows.get(each.item)?.showResult(each[shownMeasure], style, largest);
}

onForecast((answer) => {
  const isFirst = !forecast;
  forecast = answer;
  showResults();
  if (isFirst && ["value", "change"].includes(state.view.sort)) arrange();
});

const changesOf = (prices) => prices.filter(({ fault }) => !fault).map(({ item, price }) => [item.name, price]);

/** Each pasted cell with its item and its price or `fault`, and the `faults` of the paste as a whole. */
export function pastedPrices(text, targets) {
  const { cells, faults, note } = pastedCells(text, targets, items);
  const prices = cells
    .filter(([item]) => item.shown)
    .map(([item, cell]) => {
      const price = cell.toLowerCase() === "off" ? null : format.parse(cell);
      return { item, cell, price, fault: price !== null && amountFault(price) };
    });
  return { prices, note, faults: leavesNothing(withPrices(changesOf(prices))) ? [NOTHING_LEFT] : faults };
}

/** A cell that is no price stays in its own field, with the reason. */
export function usePasted({ prices, note }) {
  const good = changesOf(prices),
    bad = prices.length - good.length;
  setPrices(good);
  for (const { item, cell, fault } of prices) {
    const { field } = rows.get(item.name);
    if (fault) field.refuse(cell, fault);
    else field.showStored();
  }
  const rest = bad ? ` ${bad} more could not be used: see the marked rows.` : "";
  toast(`Pasted ${counted(good.length, "price")}.${rest}${note ? ` ${note}` : ""}`, bad ? "warn" : "good");
}

function focusPrice(row) {
  row?.input.focus();
  row?.input.select();
}

table.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text"),
    start = visibleRows().findIndex((row) => row.input === event.target);
  if (start < 0 || !isRange(text)) return;
  event.preventDefault();
  const pasted = pastedPrices(text, visibleItems().slice(start));
  if (pasted.faults.length) toast(`Nothing was pasted. ${pasted.faults.slice(0, 3).join(" ")}`, "bad");
  else usePasted(pasted);
});
table.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("#surveyed .price")) return;
  const open = visibleRows().filter((row) => !row.input.disabled);
  focusPrice(open[open.findIndex((row) => row.input === event.target) + (event.shiftKey ? -1 : 1)]);
});
search.addEventListener("input", filter);
search.addEventListener(
  "keydown",
  (event) => event.key === "Enter" && focusPrice(visibleRows().find((row) => !row.input.disabled)),
);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("textarea, input:not(.price, [type=checkbox], [type=range]), dialog *"))
    return;
  event.preventDefault();
  search.focus();
  search.select();
});
measure.addEventListener("change", () => state.look({ measure: measure.value }));
sort.addEventListener("change", () => state.look({ sort: sort.value }));
find("#reset").addEventListener("click", () => {
  discardRefused();
  state.edit({ prices: state.content.base });
});
find("#to-insights").addEventListener("click", () => find(".insights [aria-selected=true]").focus());

state.listen(({ view }) => {
  [measure.value, sort.value] = [view.measure, view.sort];
  for (const row of rows.values()) row.showInputs();
  if (forecast && shownMeasure !== view.measure) showResults();
  const arrangement = `${view.sort} ${view.measure}`;
  if (arrangedFor !== arrangement) arrange();
  arrangedFor = arrangement;
});
