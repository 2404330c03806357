// Each change of content asks for a forecast, which the headline figures, the first tab and the editor then show.
import { REFUSED, SIGNED_OUT } from "../api.js";
import { el, find } from "../dom.js";
import { errorParts } from "../notices.js";
import { ask, format, offers, state } from "./context.js";
import { showSource } from "./figures.js";
import { latest } from "./latest.js";
import { showTotals } from "./totals.js";

const page = find("#simulator"),
  showOverview = offers.overview(),
  views = [];
const withoutCosts = el(
  "div",
  { class: "stat" },
  el("dt", {}, "Profit"),
  el("dd", { class: "note" }, "Needs a cost for every item."),
  el("dd", {}, el("button", { type: "button", class: "small", "data-open": "costs-dialog" }, "Enter costs")),
);

/** `view` gets each forecast with the content that made it, or else `fail` gets the ApiError. */
export const onForecast = (view, fail) => views.push({ view, fail });

const request = latest(page, {
  ask: (content) => ask("", content),
  show(forecast, content) {
    const hasBase = content.base !== null;
    const hint = hasBase ? offers.words.unchanged : offers.words.withoutBase;
    showTotals(offers, forecast, format, { hasBase, hint, withoutCosts });
    showSource(forecast.source);
    for (const { view } of views) view(forecast, content);
    page.classList.remove("failed");
    return showOverview(forecast, format);
  },
  fail(error) {
    page.classList.add("failed");
    const reason = error.problems[0]?.message ?? errorParts(error);
    const retry =
      ![REFUSED, SIGNED_OUT].includes(error.status) &&
      el("button", { type: "button", class: "small", onclick: state.announce }, "Try again");
    find("#verdict").replaceChildren(el("strong", { class: "bad", role: "alert" }, reason, " ", retry));
    for (const { fail } of views) fail?.(error);
  },
});

state.listen(({ content }) => request(content));
