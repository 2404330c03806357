// Previews a selection of answers while it is edited, and saves it.
import { api } from "../api.js";
import { el, find } from "../dom.js";
import { clearErrors, formValues, onSubmit, showErrors } from "../forms.js";
import { toast } from "../notices.js";

const MOST_ROWS = 500;
const PAUSE_MS = 200;
const SAMPLES = { estimation: "Estimation", holdout: "Holdout" };
const form = find("#selection");
const { study, locale } = form.dataset;
const url = `/api/v1/studies/${study}/selection`;
const number = (value) => (value === null ? "–" : value.toLocaleString(locale, { maximumFractionDigits: 1 }));
const cell = (value) => el("td", { class: "num" }, typeof value === "string" ? value : number(value));
let pending, timer;

function selection() {
  const values = formValues(form);
  return {
    rule_breaks: values.rule_breaks,
    speeder_fraction: values.speeders ? values.speeder_fraction / 100 : null,
    empty_fraction: values.non_choosers ? values.empty_fraction / 100 : null,
    hold_out_tasks: values.hold_out_tasks,
    hold_out_respondents: values.hold_out_respondents / 100,
  };
}

function sampleRow(each) {
  const figures = [each.respondents, each.median_seconds_per_task, each.speeders, each.chose_nothing, each.removed];
  return el("tr", {}, el("th", { scope: "row" }, SAMPLES[each.sample]), figures.map(cell));
}

function removalRow(each) {
  const link = el(
    "a",
    { href: `/studies/${study}/tasks?${new URLSearchParams({ respondent: each.respondent })}` },
    each.respondent,
  );
  const why = [each.speeder && "Speeder", each.chose_nothing && "Seldom chooses"].filter(Boolean).join(", ");
  const figures = [each.seconds_per_task, `${number(100 * each.empty_share)}%`].map(cell);
  return el("tr", {}, el("th", { scope: "row" }, link), el("td", {}, SAMPLES[each.sample]), el("td", {}, why), figures);
}

function show({ samples, removals, notes, fitted_tasks: tasks, fitted_respondents: people, holdout_tasks: holdouts }) {
  const outcome = `Fits will use ${number(tasks)} tasks of ${number(people)} respondents, with ${number(holdouts)} tasks held out.`;
  find("#outcome").replaceChildren(el("strong", {}, outcome), ` ${notes.join(" ")}`);
  find("#samples").replaceChildren(...samples.map(sampleRow));
  find("#removals").replaceChildren(...removals.slice(0, MOST_ROWS).map(removalRow));
  find("#removed").hidden = !removals.length;
  find("#more").textContent = removals.length > MOST_ROWS ? `And ${number(removals.length - MOST_ROWS)} more.` : "";
}

async function preview() {
  pending?.abort();
  pending = new AbortController();
  const { signal } = pending;
  try {
    show(await api("POST", `${url}/preview`, selection(), { signal }));
    clearErrors(form);
  } catch (error) {
    if (!signal.aborted) showErrors(form, error);
  }
}

function enableThresholds() {
  const { speeders, speeder_fraction, non_choosers, empty_fraction } = form.elements;
  speeder_fraction.disabled = !speeders.checked;
  empty_fraction.disabled = !non_choosers.checked;
}

form.addEventListener("input", () => {
  enableThresholds();
  find("#unsaved").hidden = false;
  clearTimeout(timer);
  if (form.checkValidity()) timer = setTimeout(preview, PAUSE_MS);
});
onSubmit(form, async () => {
  await api("PUT", url, selection());
  find("#unsaved").hidden = true;
  toast("Saved. The counts and new fits use this selection.");
});
enableThresholds();
preview();
