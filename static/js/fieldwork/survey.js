// Keeps a survey's figures up to date while its page is in view.
import { api } from "../api.js";
import { el, find, findAll } from "../dom.js";

const REFRESH_MS = 5000;
const url = find("#tally").dataset.url;
const count = new Intl.NumberFormat("en").format;

function duration(seconds) {
  if (seconds === null) return "–";
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

function draw(tally) {
  for (const figure of findAll("[data-count]")) figure.textContent = count(tally[figure.dataset.count]);
  find("#median").textContent = duration(tally.median_seconds);
  const [fewest, most] = [Math.min, Math.max].map((end) => count(end(...tally.completes_by_version)));
  find("#versions").textContent = `Completes in each version: ${fewest === most ? most : `${fewest} to ${most}`}.`;
  const row = ({ task, reached, dropped_out: dropped }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, task),
      el(
        "td",
        { class: "reach" },
        el("progress", { value: reached, max: tally.tasks[0].reached || 1, "aria-hidden": "true" }),
      ),
      el("td", { class: "num" }, count(reached)),
      el("td", { class: "num" }, count(dropped)),
    );
  find("#tasks").replaceChildren(...tally.tasks.map(row));
  find("#collect")?.toggleAttribute("disabled", !tally.not_in_study);
}

async function refresh() {
  try {
    if (!document.hidden) draw(await api("GET", url));
    find("#stale").textContent = "";
  } catch (error) {
    find("#stale").textContent = `These figures are not up to date. ${error.message}`;
  }
  setTimeout(refresh, REFRESH_MS);
}

refresh();
