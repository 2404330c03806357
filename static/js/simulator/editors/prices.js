// Reading and changing the prices of a menu's items in the store.
import { isObject, own } from "../../store.js";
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

/** An entry of a price list is a price, or an object that may hold the price, features or a discount's terms. */
export const termsIn = (prices, name) => {
  const entry = own(prices, name);
  return isObject(entry) ? entry : entry === undefined ? {} : { price: entry };
};

/** Null is off the menu. */
export const priceIn = (prices, item) => ({ price: item.base_price, ...termsIn(prices, item.name) }).price;
export const priceOf = (item) => priceIn(state.content.prices, item);
export const costOf = (item) => own(state.content.costs, item.name) ?? item.cost;
export const onOffer = (item) =>
  priceOf(item) !== null && (!item.requires || item.requires_any.some((name) => onOffer(itemNamed.get(name))));
export const isUntested = ({ tested_range: [lowest, highest] }, price) =>
  price < lowest * (1 - 1e-9) || price > highest * (1 + 1e-9);
export const toCoin = (price, coin = setup.smallest_coin) =>
  Number((Math.round(price / coin + 1e-9) * coin).toFixed(6));

/** The menu's own terms for an item or a discount. */
function usualTerms(name) {
  const item = itemNamed.get(name);
  return item ? { ...item.features, price: item.base_price } : setup.discounts.find((each) => each.name === name);
}

/** `changes` holds pairs of a name and some of its terms. Those that are the menu's own are not kept. */
export function withTerms(changes, prices = state.content.prices) {
  const merged = new Map(Object.keys(prices).map((name) => [name, termsIn(prices, name)]));
  for (const [name, terms] of changes) merged.set(name, { ...merged.get(name), ...terms });
  return Object.fromEntries(
    [...merged].flatMap(([name, terms]) => {
      const usual = usualTerms(name),
        kept = Object.entries(terms).filter(([key, value]) => value !== own(usual, key));
      if (!kept.length) return [];
      return [[name, kept.length === 1 && kept[0][0] === "price" ? kept[0][1] : Object.fromEntries(kept)]];
    }),
  );
}

/** `changes` holds pairs of an item's name and its price. */
export const withPrices = (changes, prices) =>
  withTerms(
    changes.map(([name, price]) => [name, { price }]),
    prices,
  );

export const setPrices = (changes, gesture) => state.edit({ prices: withPrices(changes) }, gesture);

export const NOTHING_LEFT = "At least one item must stay on the menu.";
export const leavesNothing = (prices) => items.every((item) => item.requires || priceIn(prices, item) === null);

/** Why a number cannot be a price or a cost, if it cannot. */
export function amountFault(amount) {
  if (Number.isNaN(amount)) return `Enter a number, such as ${format.amount(shownItems[0].base_price)}.`;
  if (amount < 0) return "It cannot be negative.";
  if (amount > setup.highest_price) return `That is too high. The limit is ${format.count(setup.highest_price)}.`;
}
