// What the simulator needs to know about offers that are the items of a menu. offers.js lists the parts.
import { isObject } from "../../store.js";
import { isNewBundle, suitsFit } from "../bundles.js";
import { counted } from "../format.js";
import { itemStyle, totalKinds } from "../measures.js";
import { demandChart } from "../panels/demand.js";

const totalsOf = (totals, format) => totalKinds(totals, format).map((kind) => ({ ...kind, figure: totals[kind.key] }));
const cautions = (isExtrapolated, isInferred) =>
  [isInferred && "Inferred", isExtrapolated && "Extrapolated"].filter(Boolean);

/** Whether this fit has a place for an entry that is an object: an item's price and features, or a discount's terms. */
function areTerms(setup, name, terms) {
  if (isNewBundle(terms)) return suitsFit(terms, name, setup);
  const item = setup.items.find((each) => each.name === name && each.shown),
    discount = setup.discounts.find((each) => each.name === name);
  const fits = ([key, value]) => {
    if (discount)
      return ["at_least", discount.amount ? "amount" : "percent"].includes(key) && typeof value === "number";
    if (key === "price") return value === null || typeof value === "number";
    const levels = Object.hasOwn(item.features, key) && setup.features.find((each) => each.name === key).levels;
    return levels && (levels.length ? levels.includes(value) : typeof value === "number");
  };
  return Boolean(item ?? discount) && Object.entries(terms).every(fits);
}

function admit(content, setup) {
  const names = new Set(setup.items.filter((item) => item.shown).map((item) => item.name)),
    leftOut = new Set();
  const known = (amounts, hasTerms) =>
    Object.fromEntries(
      Object.entries(isObject(amounts) ? amounts : {}).filter(([name, amount]) => {
        const isUsable = isObject(amount)
          ? hasTerms && areTerms(setup, name, amount)
          : names.has(name) && (amount === null || typeof amount === "number");
        if (!isUsable && amount !== null) leftOut.add(name);
        return isUsable;
      }),
    );
  const parts = ["prices", "base", "costs"].map((part) => [part, known(content[part], part !== "costs")]);
  return { content: { ...content, ...Object.fromEntries(parts) }, leftOut: [...leftOut] };
}

function outcome(forecast, format) {
  return {
    totals: totalsOf(forecast.totals, format),
    offers: forecast.items.map((each) => ({
      ...each,
      name: each.item,
      group: each.section,
      isOn: each.price !== null,
      details: each.inferred && `Inferred from ${each.bundle_of.join(" + ")}`,
      cautions: cautions(each.extrapolated),
      styleOf: (measure) => itemStyle(measure, forecast, format),
    })),
  };
}

async function compare(ask, { customers, segment, calibration, costs }, scenarios, format) {
  const question = { customers, segment, calibration, costs, base: scenarios[0], scenarios: { ...scenarios } };
  const { items, inferred, outcomes, source } = await ask("/batch", question);
  const outcomeOf = ({ totals, prices, shares, extrapolated }, column) => ({
    totals: totalsOf(totals, format),
    offers: items.map((name, at) => ({
      name,
      price: prices[at],
      isOn: prices[at] !== null,
      terms: { ...(isObject(scenarios[column][name]) && scenarios[column][name]), price: prices[at] },
      share: { value: shares[at] },
      cautions: cautions(extrapolated.includes(name), inferred.includes(name) && prices[at] !== null),
    })),
  });
  return { outcomes: outcomes.map(outcomeOf), source };
}

export const items = {
  route: "simulate",
  content: () => ({ prices: {}, base: {}, costs: {} }),
  view: { tab: "demand", sort: "menu", curve: "", heat: "", valued: "", set: [], goal: {}, job: null },
  admit,
  scenarioOf: ({ prices }) => prices,
  calibratedIn: "prices",
  sold: (prices, setup) =>
    setup.items.filter(({ name, shown }) => shown && prices[name] !== null && prices[name]?.price !== null),
  exportOptions: () => ({}),
  outcome,
  groupOutcome: ({ totals, shares }, split, format) => ({
    totals: totalsOf(totals, format),
    offers: split.items.map((name, at) => ({ name, share: shares[at] })),
  }),
  compare,
  overview: demandChart,
  words: {
    unchanged: "These are the base prices. Each range is a 90% interval.",
    otherBase: "other prices",
    untested: (count) => `${counted(count, "price")} ${count > 1 ? "lie" : "lies"} outside the tested range.`,
  },
};
