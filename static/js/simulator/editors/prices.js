// Reading and changing the prices of a menu's items in the store.
import { own } from "../../store.js";
import { format, setup, state } from "../context.js";

export const { items } = setup;
/** An item that no fitted task showed stays off the menu. */
export const shownItems = items.filter((item) => item.shown);
export const itemNamed = new Map(items.map((item) => [item.name, item]));
export const sections = [...new Set(items.map((item) => item.section))];

/** The part of a request that says whose orders are forecast. */
export function setting() {
  const { customers, segment, calibration, costs } = state.content;
  return { customers, segment, calibration, costs };
}

/** Null is off the menu. */
export const priceIn = (prices, item) => (Object.hasOwn(prices, item.name) ? prices[item.name] : item.base_price);
export const priceOf = (item) => priceIn(state.content.prices, item);
export const costOf = (item) => own(state.content.costs, item.name) ?? item.cost;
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

export const setPrices = (changes, gesture) => state.edit({ prices: withPrices(changes) }, gesture);

export const NOTHING_LEFT = "At least one item must stay on the menu.";
export const leavesNothing = (prices) => items.every((item) => item.requires || priceIn(prices, item) === null);

/** Why a number cannot be a price or a cost, if it cannot. */
export function amountFault(amount) {
  if (Number.isNaN(amount)) return `Enter a number, such as ${format.amount(shownItems[0].base_price)}.`;
  if (amount < 0) return "It cannot be negative.";
  if (amount > setup.highest_price) return `That is too high. The limit is ${format.count(setup.highest_price)}.`;
}
