// What the optimiser is asked for. `state.view.goal` holds it as its form shows it.
import { refusal } from "../../api.js";
import { own, same, withDefaults } from "../../store.js";
import { newBundles } from "../bundles.js";
import { format, state } from "../context.js";
import { costOf, itemNamed, items, onOffer, priceIn, priceOf, setting, withPrices } from "../editors/prices.js";

export const PLAIN_FIELDS = {
  task: "prices",
  objective: "",
  from: "base",
  endings: "",
  max_average_rise: "",
  min_orders: "",
  count: "3",
  section: "",
};

export function goal() {
  const given = withDefaults(
    { ...PLAIN_FIELDS, bounds: {}, locked: [], ladders: [], bundles: [], together: [] },
    state.view.goal,
  );
  const usual = items.every((item) => !item.ours || !onOffer(item) || costOf(item) !== null) ? "profit" : "revenue";
  return { ...given, objective: given.objective || usual, locked: given.locked.filter((name) => itemNamed.has(name)) };
}

export const changeGoal = (changes) => state.look({ goal: { ...state.view.goal, ...changes } });

const startsOnScreen = ({ task, from } = goal()) => task !== "prices" || from !== "base";

/** A search from the base still takes the screen's word on rivals, locks, features, discounts and what is on the menu. */
function start() {
  const { prices, base } = state.content,
    { locked } = goal();
  if (startsOnScreen()) return prices;
  const fromBase = items.filter(
    (item) => item.ours && !locked.includes(item.name) && priceOf(item) !== null && priceIn(base, item) !== null,
  );
  return withPrices(fromBase.map((item) => [item.name, priceIn(base, item)]));
}

/** With cents, 49 means .49. Without them, an ending is a price's last digits. */
const ENDINGS = format.hasCents
  ? { example: ".49 .95", words: /\d*[.,]\d+|[^\s,;]+/g, spelt: (text) => text.replace(/^\d\d$/, ".$&"), below: 1 }
  : { example: "80 90", words: /[^\s,;]+/g, spelt: (text) => (/^\d+$/.test(text) ? text : ""), below: Infinity };
export const endingsExample = ENDINGS.example;

function priceRules({ objective, bounds, locked, ladders, bundles, together, ...typed }, checked) {
  const fraction = (field, lowest, example) => {
    const percentage = format.parsePercent(typed[field]);
    if (!typed[field].trim()) return null;
    return checked(field, percentage > lowest, `Enter a percentage, such as ${example}.`, percentage / 100);
  };
  const endings = (typed.endings.match(ENDINGS.words) ?? []).map((text) => format.parse(ENDINGS.spelt(text)));
  const areEndings = endings.every((ending) => ending >= 0 && ending < ENDINGS.below);
  const bothEnds = ([name, ends]) => [name, { lowest: ends?.lowest ?? null, highest: ends?.highest ?? null }];
  return {
    objective,
    locked,
    bounds: Object.fromEntries(Object.entries(bounds).map(bothEnds)),
    endings: checked("endings", areEndings, `Enter endings such as ${ENDINGS.example}`, endings),
    ladders: ladders.map((names, at) =>
      checked(`ladders.${at}`, names.length > 1, "A ladder needs two items or more.", names),
    ),
    bundles: bundles.map((meal, at) => checked(`bundles.${at}`, meal.parts.length, "Add the meal’s parts.", meal)),
    together: together.map((names, at) =>
      checked(`together.${at}`, names.length > 1, "Choose two items or more.", names),
    ),
    max_average_rise: fraction("max_average_rise", -100, 3),
    min_orders: fraction("min_orders", 1, 99),
  };
}

function setRules({ task, objective, locked, section, count: typed }, checked) {
  const count = format.parseNumber(typed);
  return {
    count: checked("count", Number.isInteger(count) && count > 0, "Enter a whole number, such as 3.", count),
    ...{ drop: { objective, keep: locked }, reach: { section: section || null }, bundles: { objective } }[task],
  };
}

/** The search as things stand: its `task`, the request's `body`, and the `problems` of what cannot be read. */
function search() {
  const wanted = goal(),
    problems = [];
  function checked(field, isGood, message, value) {
    if (!isGood) problems.push({ field, message });
    return value;
  }
  const rules = (wanted.task === "prices" ? priceRules : setRules)(wanted, checked);
  return { task: wanted.task, body: { ...setting(), start: start(), ...rules }, problems };
}

/** The path and body of the request. Throws an ApiError for what cannot be read. */
export function searchRequest() {
  const { task, body, problems } = search();
  if (problems.length) throw refusal(problems);
  return [task === "prices" ? "optimize" : `optimize/${task}`, body];
}

const taskOf = (result) => (result.steps ? "reach" : result.proposals ? "bundles" : result.dropped ? "drop" : "prices");

/** The server records a request with its defaults filled in. */
const holds = (recorded, sent) => Object.entries(sent).every(([key, value]) => same(value, recorded[key]));

/** Whether `result` answers the search as things stand. Taking its advice, any price list in `advised`, leaves it so. */
export function isAnswered(result, advised) {
  const { task, body, problems } = search(),
    { start: now, calibration, ...rules } = body,
    recorded = result.search;
  // A search from the base takes a new bundle's price from the screen, where the advice changes it.
  const taken = startsOnScreen()
    ? advised
    : [{ ...recorded.start, ...Object.fromEntries(newBundles(result.prices ?? {})) }];
  const sameStart = [recorded.start, ...taken].some((prices) => same(now, prices));
  const sameCalibration =
    calibration && recorded.calibration
      ? holds(recorded.calibration, calibration)
      : calibration === recorded.calibration;
  const costThen = (item) => own(recorded.costs, item.name) ?? own(result.study_costs, item.name) ?? null;
  const sameCosts = task === "reach" || !result.study_costs || items.every((item) => costThen(item) === costOf(item));
  const sameBasis = sameStart && sameCalibration && sameCosts;
  return !problems.length && task === taskOf(result) && sameBasis && holds(recorded, rules);
}

/** The goal that made `result`, for an address that names only the job. */
export function goalOf(result) {
  const {
    objective,
    bounds,
    locked,
    keep,
    ladders,
    bundles,
    together,
    endings = [],
    count,
    section,
    ...limits
  } = result.search;
  const percentage = (fraction) => (typeof fraction === "number" ? format.plain(fraction * 100) : "");
  return {
    ...{ task: taskOf(result), objective, bounds, locked: locked ?? keep, ladders, bundles, together, section },
    endings: endings.map((ending) => format.amount(ending)).join(" "),
    count: count && String(count),
    max_average_rise: percentage(limits.max_average_rise),
    min_orders: percentage(limits.min_orders),
  };
}
