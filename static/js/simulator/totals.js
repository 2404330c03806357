// The headline figures, and what they say in plain words.
import { el, find } from "../dom.js";
import { calibrationLabel, statCard, tone } from "./figures.js";

/** On the change in one total. */
export function sentence(label, figure, style, format) {
  const size = style.value(Math.abs(figure.change)),
    rises = figure.change > 0;
  if (!figure.change) return el("span", {}, el("strong", {}, `${label} stays the same. `));
  if (figure.within_noise)
    return el(
      "span",
      {},
      el("strong", {}, `${label} could go either way:`),
      ` the ${size} ${rises ? "rise" : "fall"} is within the noise. `,
    );
  const relative = figure.base > 0 ? ` (${format.percent(figure.change / figure.base, true)})` : "";
  return el(
    "span",
    {},
    el("strong", { class: tone(figure) }, `${label} ${rises ? "rises" : "falls"} by ${size}`),
    `${relative}. `,
  );
}

function verdict({ totals, offers, remark }, words, format, hint) {
  const known = totals.filter(({ figure }) => figure);
  const hasChanged = known.some(({ figure }) => figure.change) || offers.some(({ share }) => share.change);
  const changes = known
    .filter(({ leads }) => leads)
    .map(({ label, figure, style }) => sentence(label, figure, style, format));
  const untested = offers.filter(({ cautions }) => cautions.length).length;
  return [
    ...(hasChanged && !remark ? changes : [remark || hint, " "]),
    untested ? el("span", { class: "caution" }, words.untested(untested)) : "",
  ];
}

/** `hint` is said while nothing has changed, and `withoutCosts` takes the place of a profit that is unknown. */
export function showTotals(offers, forecast, format, { hasBase, hint = "", withoutCosts = "" }) {
  const outcome = offers.outcome(forecast, format);
  find("#totals").replaceChildren(
    ...outcome.totals.map((total) => (total.figure ? statCard(total, hasBase) : withoutCosts)),
  );
  find("#verdict").replaceChildren(
    forecast.source.calibrated ? el("span", { class: "badge info" }, calibrationLabel(forecast.source)) : "",
    " ",
    ...verdict(outcome, offers.words, format, hint),
  );
}
