// What every part of the menu simulator shares: the fit's setup, the page's state and the number format.
import { api } from "../api.js";
import { pageData } from "../dom.js";
import { toast } from "../notices.js";
import { scenarioLibrary } from "../scenarios/library.js";
import { figureStyles } from "./figures.js";
import { listed, numberFormat } from "./format.js";
import { pageState } from "./history.js";

export const setup = pageData("setup");
export const { items } = setup;
export const itemNamed = new Map(items.map((item) => [item.name, item]));
export const sections = [...new Set(items.map((item) => item.section))];
export const format = numberFormat(setup);
export const styles = figureStyles(format);
export const fitUrl = `/api/v1/fits/${setup.fit_id}`;
export const ask = (path, body) => api("POST", `${fitUrl}/${path}`, body);

export const state = pageState({
  content: { prices: {}, base: {}, base_name: "", customers: 1000, segment: {}, calibration: null, costs: {} },
  view: {
    scenario: null,
    tab: "demand",
    measure: "share",
    sort: "menu",
    curve: "",
    heat: "",
    split: "",
    compared: null,
    set: [],
    goal: {},
    job: null,
  },
});

/** The part of a request that says whose orders are forecast. */
export const setting = ({ customers, segment, calibration, costs } = state.content) => ({
  customers,
  segment,
  calibration,
  costs,
});

/** Null is off the menu. */
export const priceIn = (prices, item) => (Object.hasOwn(prices, item.name) ? prices[item.name] : item.base_price);
export const priceOf = (item) => priceIn(state.content.prices, item);
export const costOf = (item) =>
  Object.hasOwn(state.content.costs, item.name) ? state.content.costs[item.name] : item.cost;
export const onOffer = (item) => priceOf(item) !== null && (!item.requires || onOffer(itemNamed.get(item.requires)));
export const isUntested = ({ tested_range: [lowest, highest] }, price) =>
  price < lowest * (1 - 1e-9) || price > highest * (1 + 1e-9);
export const toCoin = (price, coin = setup.smallest_coin) =>
  Number((Math.round(price / coin + 1e-9) * coin).toFixed(6));

/** `changes` holds pairs of an item's name and its price. Prices that are the menu's own are not kept. */
export function withPrices(changes, prices = state.content.prices) {
  const merged = new Map([...Object.entries(prices), ...changes]);
  return Object.fromEntries([...merged].filter(([name, price]) => price !== itemNamed.get(name)?.base_price));
}

export const setPrices = (changes, source) => state.edit({ prices: withPrices(changes) }, source);

/** Why a number cannot be a price or a cost, if it cannot. */
export function amountFault(amount) {
  if (Number.isNaN(amount)) return `Enter a number, such as ${format.amount(items[0].base_price)}.`;
  if (amount < 0) return "It cannot be negative.";
  if (amount > setup.highest_price) return `That is too high. The limit is ${format.count(setup.highest_price)}.`;
}

/** A link or a saved scenario may name items that this fit lacks. The rest of it is still of use. */
function dropUnknownItems() {
  const parts = ["prices", "base", "costs"];
  const unknown = new Set(
    parts.flatMap((part) => Object.keys(state.content[part])).filter((name) => !itemNamed.has(name)),
  );
  if (!unknown.size) return;
  toast(`Left out, as this menu has no such item: ${listed([...unknown])}.`, "warn");
  const known = (part) =>
    Object.fromEntries(Object.entries(state.content[part]).filter(([name]) => !unknown.has(name)));
  state.content = { ...state.content, ...Object.fromEntries(parts.map((part) => [part, known(part)])) };
}

state.listen(dropUnknownItems);
export const library = scenarioLibrary(state, setup, ({ prices }, name) => ({ base: prices, base_name: name }));
