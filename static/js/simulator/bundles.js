// A bundle that was not surveyed. In a price list it is an entry with `price`, `bundle_of` and perhaps `cost`.
import { isObject } from "../store.js";
import { changeInterval, figureStyles } from "./figures.js";

export const isNewBundle = (entry) => isObject(entry) && Array.isArray(entry.bundle_of);

/** Pairs of a name and its entry. */
export const newBundles = (prices) => Object.entries(prices).filter(([, entry]) => isNewBundle(entry));

/** Whether a fit can forecast it. */
export function suitsFit({ price, cost = null, bundle_of, ...rest }, name, setup) {
  const isAmount = (amount) => amount === null || typeof amount === "number",
    named = (wanted) => setup.items.find((item) => item.name === wanted);
  const isWhole = [price, cost].every(isAmount) && !Object.keys(rest).length;
  return setup.forecasts_orders && isWhole && !named(name) && bundle_of.every((part) => named(part)?.shown);
}

export const gainStyle = ({ base }, format) => figureStyles(format)[base >= 1000 ? "wholeMoney" : "money"];

/** What a bundle takes from the rest of the menu, and the net gain. */
export function bundleStory({ parts, other_bundles, other_items, revenue, profit }, format) {
  const units = ({ change }) => (parts.base >= 100 ? format.count : format.tenths)(change, true);
  const moves = [
    `its parts ${units(parts)}`,
    other_bundles.base > 0 && `other bundles ${units(other_bundles)}`,
    other_items.base > 0 && `other items ${units(other_items)}`,
  ];
  const gain = (label, figure) => {
    const style = gainStyle(revenue, format);
    return figure && `${label} ${style.change(figure.change, true)} (${changeInterval(figure, style)})`;
  };
  const listed = (texts) => texts.filter(Boolean).join(", ");
  return `Sales of ${listed(moves)}. Net ${listed([gain("revenue", revenue), gain("profit", profit)])}.`;
}
