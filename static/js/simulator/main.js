// The menu simulator: each change of state asks for a forecast, which every part then shows.
import { el, find } from "../dom.js";
import { ask, dropUnknownItems, state } from "./context.js";
import { showDemand } from "./demand.js";
import { showSource } from "./figures.js";
import { latest } from "./latest.js";
import { showForecast } from "./menu.js";
import { showTotals } from "./totals.js";

const page = find("#simulator");

const forecast = latest(page, {
  ask: (content) => ask("simulate", content),
  show(answer) {
    page.classList.remove("failed");
    showTotals(answer);
    showForecast(answer);
    showSource(answer.source);
    return showDemand(answer);
  },
  fail(error) {
    page.classList.add("failed");
    const retry = error.status !== 422 && el("button", { type: "button", class: "small", onclick: state.start }, "Try again");
    find("#verdict").replaceChildren(el("strong", { class: "bad", role: "alert" }, error.message, " ", retry));
  },
});

state.listen(() => {
  dropUnknownItems();
  forecast(state.content);
});
state.start();
