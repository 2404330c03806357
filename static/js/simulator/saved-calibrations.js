// The calibrations that are saved with the fit. Analysts learn them from a till's sales, and publish one.
import { api, refusal } from "../api.js";
import { el, find } from "../dom.js";
import { clearErrors, onSubmit } from "../forms.js";
import { watchJob } from "../jobs/watch.js";
import { confirmed, showFailure } from "../notices.js";
import { rowAction } from "../scenarios/library.js";
import { same } from "../store.js";
import { askFit, format, offers, setup, state } from "./context.js";
import { showReport } from "./till-report.js";

const dialog = find("#calibration-dialog"),
  tillForm = find("#till-dialog form"); // Only analysts have it.
const urlOf = (id) => `/api/v1/calibrations/${id}`;
const isInUse = ({ name }) => state.content.calibration?.saved === name;

/** An answer that another has overtaken is asked for again. */
async function refresh() {
  const before = setup.calibrations;
  const { items } = await api("GET", `/api/v1/fits/${setup.fit_id}/calibrations?limit=500`);
  if (setup.calibrations !== before) return refresh();
  // Rows that were drawn again for nothing would lose a click.
  if (same(items, before)) return;
  setup.calibrations = items;
  drawList();
}

function use({ name }) {
  state.edit({ calibration: { saved: name } });
  dialog.close();
}

async function publish({ id, published }) {
  await api("PATCH", urlOf(id), { published: !published });
  await refresh();
}

async function remove(saved) {
  if (!(await confirmed(`Delete the calibration “${saved.name}”? Scenarios that use it lose it.`, "Delete"))) return;
  await api("DELETE", urlOf(saved.id));
  if (isInUse(saved)) state.edit({ calibration: null });
  await refresh();
}

function rowOf(saved) {
  const about = [saved.label, saved.published && "published", isInUse(saved) && "in use"].filter(Boolean).join(" · ");
  const forAnalysts = [
    rowAction("Details", saved.name, async () => showReport(await api("GET", urlOf(saved.id)))),
    rowAction(saved.published ? "Withdraw" : "Publish", saved.name, () => publish(saved)),
    rowAction("Delete", saved.name, () => remove(saved), "danger"),
  ];
  const actions = [rowAction("Use", saved.name, () => use(saved)), ...(tillForm ? forAnalysts : [])];
  return el("tr", {}, el("th", { scope: "row" }, saved.name, el("small", {}, about)), el("td", {}, actions));
}

function drawList() {
  find("#calibrations").parentElement.hidden = !setup.calibrations.length;
  find("#calibrations tbody").replaceChildren(...setup.calibrations.map(rowOf));
}

async function learn({ name, price_scale, decimal_mark }) {
  const { content } = state,
    body = new FormData();
  const fields = {
    name,
    decimal_mark,
    sales: tillForm.elements.sales.files[0],
    price_scale: price_scale && format.parseNumber(price_scale),
    lineup: offers.calibratedIn === "lineup" ? JSON.stringify(content.base ?? offers.scenarioOf(content)) : undefined,
  };
  for (const [field, value] of Object.entries(fields)) if (value !== undefined) body.append(field, value);
  const closing = new AbortController();
  find("#till-dialog").addEventListener("close", () => closing.abort(), { once: true });
  const job = await watchJob((await askFit("calibrations", body)).id, find("#till-progress"), closing.signal);
  if (job.state === "failed") throw refusal(job.error.split("\n").map((message) => ({ message })));
  if (job.state !== "done") return;
  const saved = await api("GET", urlOf(job.result.calibration_id));
  await refresh();
  // It ended before it could be cancelled. It is listed, and the screen stays as it is.
  if (closing.signal.aborted) return;
  tillForm.reset();
  find("#till-dialog").close();
  use(saved);
  showReport(saved);
}

find(".toolbar [data-open=calibration-dialog]").addEventListener("click", () => {
  drawList();
  refresh().catch(showFailure);
});
if (tillForm) {
  onSubmit(tillForm, learn);
  find("[data-open=till-dialog]").addEventListener("click", () => clearErrors(tillForm));
}
