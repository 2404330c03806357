// What the simulator needs to know about offers that are competing products. offers.js lists the parts.
import { REFUSED } from "../../api.js";
import { isObject } from "../../store.js";
import { figureStyles } from "../figures.js";
import { counted } from "../format.js";
import { figureStyle } from "../measures.js";
import { NONE, shareCharts } from "../panels/shares.js";

const lineupOf = ({ products, level_costs, none }) => ({ products, level_costs, none });
const isLineup = (lineup) =>
  Array.isArray(lineup?.products) &&
  lineup.products.length > 0 &&
  lineup.products.every((each) => typeof each?.name === "string" && isObject(each.attributes));
const completed = (lineup) => ({
  ...lineup,
  products: lineup.products.map((each) => ({ cost: null, ours: true, available: true, ...each })),
});

function admit(content, setup) {
  const base = isLineup(content.base) ? completed(content.base) : null;
  const products = isLineup(content) ? content.products : setup.example.products;
  return { content: completed({ ...content, products, base }), leftOut: [] };
}

function totalsOf({ ours, none }, format) {
  const leading = ours.revenue ? ["revenue", "profit"] : ["share"];
  const totals = ["share", "units", "revenue", "profit"]
    .filter((key) => ours[key])
    .map((key) => ({
      key,
      label: `Our ${key}`,
      figure: ours[key],
      style: figureStyle(key, ours[key], format),
      leads: leading.includes(key),
    }));
  const nothing = { key: "none", label: NONE, figure: none, style: figureStyles(format).share, better: -1 };
  return none ? [...totals, nothing] : totals;
}

function outcome(market, format) {
  const written = (value) => (typeof value === "number" ? format.plain(value) : (value ?? "not shown"));
  const offerOf = (product) => ({
    ...product,
    group: product.available ? (product.ours ? "Ours" : "Rivals") : "Off the market",
    isOn: product.available,
    terms: [product.attributes, product.available],
    cautions: product.available ? product.cautions : [],
    details: [
      ...Object.entries(product.attributes).map(([name, value]) => `${name}: ${written(value)}`),
      ...(product.cost === null ? [] : [`unit cost: ${format.price(product.cost)}`]),
    ].join(" · "),
    styleOf: (measure) => figureStyle(measure, product[measure], format),
  });
  const hasOurs = market.products.some((each) => each.ours && each.available);
  return {
    totals: totalsOf(market, format),
    offers: market.products.map(offerOf),
    remark: hasOurs ? "" : "None of the products on the market is marked as ours.",
  };
}

/** A saved market that this fit refuses leaves the other columns standing. */
async function compare(ask, content, lineups, format) {
  const [first, ...others] = lineups.map((lineup) => ask("", { ...content, ...lineup, base: lineups[0] }));
  const orRefusal = (error) =>
    error.status === REFUSED ? { refusal: error.problems[0]?.message } : Promise.reject(error);
  const markets = await Promise.all([first, ...others.map((answer) => answer.catch(orRefusal))]);
  const outcomes = markets.map((each) => (each.products ? outcome(each, format) : { totals: [], offers: [], ...each }));
  return { outcomes, source: markets[0].source };
}

export const products = {
  route: "market",
  content: (setup) => ({ ...setup.example, base: null, rule: "draws" }),
  view: { tab: "shares", product: "", objective: "", keep: [] },
  admit,
  scenarioOf: lineupOf,
  calibratedIn: "lineup",
  sold: (lineup) => lineup.products.filter((each) => each.available !== false),
  exportOptions: (variable) => ({ variable }),
  outcome,
  groupOutcome: (group, split, format) => ({
    totals: totalsOf(group, format),
    offers: split.products.map((name, at) => ({ name, share: group.shares[at] })),
  }),
  compare,
  overview: shareCharts,
  words: {
    withoutBase:
      "Describe today’s market and press “Use as base”. Every change is then measured from it. Ranges are 90% intervals.",
    unchanged: "Change a product or add one to see what it does.",
    otherBase: "earlier market",
    untested: (count) => `${counted(count, "product")} ${count > 1 ? "go" : "goes"} beyond what was tested.`,
  },
};
