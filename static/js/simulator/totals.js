// The headline figures, and what they say in plain words.
import { el, find } from "../dom.js";
import { statCard, tone } from "./figures.js";
import { counted } from "./format.js";
import { totalKinds } from "./measures.js";

/** On the change in revenue or profit. */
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

function verdict({ totals, items }, format) {
  const untested = items.filter((each) => each.extrapolated).length;
  const money = totalKinds(totals, format)
    .slice(0, 2)
    .filter(({ key }) => totals[key]);
  const atBase = items.every((each) => each.price === each.base_price);
  return [
    ...(atBase
      ? ["These are the base prices. Each range is a 90% interval. "]
      : money.map(({ label, key, style }) => sentence(label, totals[key], style, format))),
    untested > 0
      ? el(
          "span",
          { class: "caution" },
          `${counted(untested, "price")} ${untested > 1 ? "lie" : "lies"} outside the tested range.`,
        )
      : "",
  ];
}

/** `withoutCosts` takes the place of a profit that is unknown. */
export function showTotals(forecast, format, withoutCosts = "") {
  const { totals, source } = forecast;
  find("#totals").replaceChildren(
    ...totalKinds(totals, format).map(({ label, key, style, better }) =>
      totals[key] ? statCard(label, totals[key], style, better) : withoutCosts,
    ),
  );
  find("#verdict").replaceChildren(
    source.calibrated ? el("span", { class: "badge info" }, "Calibrated") : "",
    " ",
    ...verdict(forecast, format),
  );
}
